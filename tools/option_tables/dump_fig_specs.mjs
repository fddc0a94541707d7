// node dump_fig_specs.mjs PACKAGE_DIR PROGRAM...
// Print the commands of these programs in @withfig/autocomplete as JSON: names and arities only.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const [packageDir, ...programs] = process.argv.slice(2);
const toList = (value) => [value ?? []].flat();

async function loadSpec(name) {
  const path = [`${name}.js`, `${name}/index.js`]
    .map((file) => resolve(packageDir, "build", file))
    .find(existsSync);
  if (!path) throw new Error(`@withfig/autocomplete has no spec named ${name}`);
  const spec = (await import(pathToFileURL(path))).default;
  if (typeof spec !== "function") return spec;
  const result = await spec();
  return result.versionedSpecPath ? loadSpec(result.versionedSpecPath) : result;
}

// Return the arity's suffix in a declaration, or null if the next word may or may not be a value.
function getAritySuffix(option) {
  const values = toList(option.args);
  if (values.length === 0) return "";
  if (values.length > 1) return null;
  if (!values[0].isOptional) return "=";
  return option.requiresSeparator || option.requiresEquals ? "=?" : null;
}

async function* iterateCommands(spec, words) {
  const isNested = typeof spec.loadSpec === "string" && spec.loadSpec.startsWith(`${words[0]}/`);
  if (isNested) spec = await loadSpec(spec.loadSpec).catch(() => spec);
  const options = toList(spec.options).map((option) => [toList(option.name), getAritySuffix(option)]);
  yield [words.join(" "), options];
  for (const subcommand of toList(spec.subcommands)) {
    for (const name of toList(subcommand.name)) yield* iterateCommands(subcommand, [...words, name]);
  }
}

const commands = [];
for (const program of programs) {
  for await (const command of iterateCommands(await loadSpec(program), [program])) commands.push(command);
}
console.log(JSON.stringify(commands));
