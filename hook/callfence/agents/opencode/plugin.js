// callfence's plugin for OpenCode 1 and 2. `callfence install --agent opencode` writes this file.
import { spawn } from "node:child_process";

const COMMAND = "";
const TIMEOUT_MILLISECONDS = 60_000;
const MAX_MESSAGES = 6;
const MAX_MESSAGE_LENGTH = 4000;

/** Return the hook's response to `event`. Throws, which blocks the call, unless it exits with 0. */
function runHook(event) {
  return new Promise((resolve, reject) => {
    const child = spawn("/bin/sh", ["-c", COMMAND], { cwd: "/" });
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      reject(new Error(`callfence had no answer after ${TIMEOUT_MILLISECONDS / 1000} seconds.`));
    }, TIMEOUT_MILLISECONDS);
    let stdout = "";
    let stderr = "";
    child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
    child.stdin.on("error", () => {}); // the exit code reports a hook that stopped reading
    child.on("error", reject);
    child.on("close", (exitCode) => {
      clearTimeout(timer);
      if (exitCode === 0) resolve(stdout);
      else reject(new Error(stderr.trim() || `callfence exited with code ${exitCode}.`));
    });
    child.stdin.end(JSON.stringify(event));
  }).then((stdout) => JSON.parse(stdout || "{}"));
}

async function checkCall(event) {
  const response = await runHook({ ...event, event: "before" });
  if (response.decision) throw new Error(response.reason);
}

/** Apply the hook's feedback to `result`, in place. */
async function checkResult(event, result) {
  const { replacement, context } = await runHook({ ...event, event: "after" });
  if (!result) return;
  if (replacement) Object.assign(result, replacement);
  if (!context) return;
  if (Array.isArray(result.content)) result.content.push({ type: "text", text: context });
  else if (typeof result.content === "string") result.content += `\n${context}`;
  else if (typeof result.output === "string") result.output += `\n${context}`;
}

function getText(parts) {
  const typedParts = parts.filter((part) => part.type === "text" && !part.synthetic);
  return typedParts.map((part) => part.text).join("\n");
}

/** OpenCode 1. */
async function server({ client, directory }) {
  const isHeadless = process.argv.some((argument) => ["run", "serve", "web"].includes(argument));
  const sessions = new Map();
  let mcpServers = [];

  async function getSession(id) {
    if (!sessions.has(id)) {
      const { data } = await client.session.get({ path: { id } });
      const hasHuman = Boolean(data) && !data.parentID && !isHeadless;
      sessions.set(id, { created: data?.time?.created, hasHuman, messages: [] });
    }
    return sessions.get(id);
  }

  async function createEvent(input, output) {
    return { input, output, directory, mcpServers, session: await getSession(input.sessionID) };
  }

  return {
    async config(config) {
      mcpServers = Object.keys(config.mcp ?? {});
    },
    async "shell.env"(_input, output) {
      output.env.CALLFENCE_AGENT_SHELL = "1";
    },
    async "chat.message"({ sessionID: id }, { parts }) {
      const session = await getSession(id);
      if (!session.hasHuman) return;
      const { data } = await client.session.messages({ path: { id }, query: { limit: 1 } });
      if (data?.[0]?.info.role === "assistant") {
        const text = getText(data[0].parts).slice(-MAX_MESSAGE_LENGTH);
        session.messages.push({ author: "agent", text });
      }
      session.messages.push({ author: "human", text: getText(parts).slice(-MAX_MESSAGE_LENGTH) });
      session.messages = session.messages.slice(-MAX_MESSAGES);
    },
    async "tool.execute.before"(input, output) {
      await checkCall(await createEvent(input, output));
    },
    async "tool.execute.after"(input, output) {
      await checkResult(await createEvent(input, output), output);
    },
  };
}

/** OpenCode 2. Any process can send its service a prompt, so none counts as the human's. */
async function setup(context) {
  if (!context.tool) return; // OpenCode 1 calls this function too

  async function createEvent(call) {
    const session = await context.session.get({ sessionID: call.sessionID });
    const servers = call.tool.includes("_") ? (await context.mcp.list()).data : [];
    return {
      ...call,
      directory: context.location.directory,
      mcpServers: servers.map(({ name }) => name),
      session: { created: Number(JSON.stringify(session.time.created)) },
    };
  }

  await context.tool.hook("execute.before", async (call) => checkCall(await createEvent(call)));
  await context.tool.hook("execute.after", async (call) => {
    await checkResult(await createEvent(call), call.result);
  });
}

export default { id: "callfence", server, setup };
