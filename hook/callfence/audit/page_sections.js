// The sections of the report. This follows page.js in one script, and uses its helpers.

function renderTotals() {
  const totals = { ...summary.totals, restored: summary.files.restored, masked: summary.secrets.masked };
  const createTotal = ([key, label]) =>
    createElement("div", key, createElement("b", "", totals[key].toLocaleString()), label);
  setChildren("totals", Object.entries(COUNT_LABELS).map(createTotal));
}

function createRuleHeading({ rule, text }) {
  const name = createElement("p", "", createElement("b", "", getRuleName(rule, text)));
  return createElement("div", "", name, createElement("p", "caption muted", getRuleCaption(rule, text)));
}

function createCountRow(name, countText) {
  const nameElement = createElement("code", "truncated", name);
  nameElement.title = escapeControlCharacters(name);
  return createElement("div", "count-row", nameElement, createElement("span", "muted", countText));
}

function createEnforcementCost(cost) {
  const interruptions = [];
  if (cost.would_deny) interruptions.push(formatQuantity(cost.would_deny, "denial"));
  if (cost.would_ask) interruptions.push(formatQuantity(cost.would_ask, "prompt"));
  const description = createRuleHeading(cost);
  if (interruptions.length) {
    const affectedPeople = formatQuantity(cost.people_count, "person", "people");
    const frequency = `on ${formatQuantity(cost.day_count, "day")}, at most ${cost.max_per_day.toLocaleString()} a day`;
    description.append(
      createElement("p", "", createElement("b", "audit", interruptions.join(" and ")), ` for ${affectedPeople}, ${frequency}.`),
      createElement("p", "muted", formatPeople(cost.people, cost.people_count)),
    );
  }
  if (cost.already_stopped) {
    const calls = formatQuantity(cost.already_stopped, "call");
    description.append(createElement("p", "muted", `No cost for ${calls} that another rule stopped anyway.`));
  }
  const commands = cost.commands.map(({ name, calls }) => createCountRow(name, calls.toLocaleString()));
  return createElement("div", "rule-entry", description, createElement("div", "", ...commands));
}

function createException(exception) {
  const grants = exception.grants ? `${formatQuantity(exception.grants, "grant")}, ` : "";
  const usage = `${grants}${formatQuantity(exception.calls, "call")}: ${formatPeople(exception.people)}`;
  return createElement("div", "rule-entry", createRuleHeading(exception), createElement("p", "", usage));
}

function createPersonRow(person) {
  const origins = [person.hosts, person.agents].map((names) => names.join(", ")).filter(Boolean).join(" · ");
  const caption = person.name === UNKNOWN_USER ? "Records from before 0.2.0" : origins;
  const heading = createElement("th", "", person.name, createElement("div", "caption muted", caption));
  heading.scope = "row";
  const createCell = (key) => {
    const cell = createElement("td", person[key] ? key : "muted zero", person[key].toLocaleString());
    cell.dataset.label = COUNT_LABELS[key];
    return cell;
  };
  return createElement("tr", "", heading, ...Object.keys(COUNT_LABELS).map(createCell));
}

function renderPeople() {
  const headings = ["person", ...Object.values(COUNT_LABELS)].map((label) => createElement("th", "", label));
  const header = createElement("thead", "", createElement("tr", "", ...headings));
  const body = createElement("tbody", "", ...summary.people.map(createPersonRow));
  setChildren("people", summary.people.length ? [createElement("table", "", header, body)] : []);
  getElement("person").append(...summary.people.map(({ name }) => new Option(escapeControlCharacters(name), name)));
  getElement("person").hidden = summary.people.length < 2;
}

function renderFilesAndSecrets() {
  const { files, secrets } = summary;
  getElement("files").append(
    `${formatQuantity(files.losses, "call")} destroyed content that no rule had predicted. `,
    `${formatQuantity(files.undos, "undo")} restored ${formatQuantity(files.restored, "file")}.`,
  );
  const rows = secrets.names.map(({ name, masked, leaked }) => {
    const counts = [masked && `${masked.toLocaleString()} masked`, leaked && `${leaked.toLocaleString()} leaked`];
    return createCountRow(name, counts.filter(Boolean).join(", "));
  });
  if (secrets.leaked) {
    const warning = `${formatQuantity(secrets.leaked, "secret")} reached a model in output that its agent cannot mask.`;
    rows.unshift(createElement("p", "deny", `${warning} Rotate what leaked.`));
  }
  setChildren("secrets", rows, "No secret appeared in a tool's output.");
}

function renderRanking(id, rows) {
  const maxTotal = Math.max(...rows.map(sumCounts));
  const createRow = (row) => {
    const name = createElement("code", "truncated", abbreviatePath(row.name));
    name.title = escapeControlCharacters(row.name);
    const total = createElement("span", "count", sumCounts(row).toLocaleString());
    const caption = createElement("span", "caption muted", row.text);
    const bar = createBar(row, maxTotal, "width", row.name);
    if (!hasGeneratedId(row.name, row.text)) return createElement("div", "ranking-row", name, bar, total, caption);
    name.classList.add("muted");
    return createElement("div", "ranking-row", createElement("span", "rule-text", row.text), name, bar, total);
  };
  setChildren(id, rows.map(createRow));
}

function createRetrySequence(sequence, index) {
  const [firstAttempt] = sequence.steps;
  const heading = createElement(
    "summary",
    "",
    createElement("b", "", `${sequence.attempts.toLocaleString()} attempts `),
    createElement("code", "", getRuleName(firstAttempt.rule, sequence.text)),
    createElement("span", "muted", ` by ${sequence.user} in ${getBaseName(sequence.project)}, ${formatTime(firstAttempt.time, TIME_FORMAT)}`),
  );
  const items = sequence.steps.map((attempt) => createElement("li", "", createElement("code", "", attempt.command)));
  const footerPrefix = sequence.attempts > items.length ? `The first ${items.length}, in session` : "Session";
  const footer = createElement("p", "muted", `${footerPrefix} ${sequence.session}`);
  const details = createElement("details", "", heading, createElement("ol", "", ...items), footer);
  details.open = index === 0;
  return details;
}

function createSuggestion({ rule, text, lifts: overrideCount, line, layer }) {
  const policyFile = layer === "managed" ? "the managed callfence.toml" : "~/.claude/callfence.toml";
  const message = ` was overridden ${overrideCount.toLocaleString()} times. Add to ${policyFile}:`;
  const paragraph = createElement("p", "", createElement("code", "", getRuleName(rule, text)), message);
  return createElement("div", "suggestion", paragraph, createElement("code", "", line));
}

function createRecordRow(record) {
  const outcome = getOutcome(record);
  const label = outcome === "audit" ? `would ${escapeControlCharacters(record.would_be)}` : outcome;
  const heading = createElement(
    "summary",
    "",
    createElement("span", "muted", formatTime(record.time, TIME_FORMAT)),
    createElement("b", `truncated ${OUTCOMES.includes(outcome) ? outcome : "muted"}`, label),
    createElement("span", "truncated", record.user),
    createElement("span", "truncated", getBaseName(record.project)),
    createElement("code", "truncated muted", getRuleName(record.rule, record.rule_text)),
    createElement("code", "truncated", record.command),
  );
  const fields = Object.entries(record)
    .filter(([, value]) => value !== "" && value?.length !== 0)
    .flatMap(([name, value]) => [
      createElement("dt", "muted", name),
      createElement("dd", "", value),
    ]);
  return createElement("details", "", heading, createElement("dl", "", ...fields));
}

/** List the first `limit` records that match the search box and the two filters. */
function renderRecords(limit) {
  visibleRecordLimit = limit;
  const searchTerms = getElement("search").value.toLowerCase().split(/\s+/);
  const selectedOutcome = getElement("verdict").value;
  const selectedUser = getElement("person").value;
  const matchingRecords = summary.records.filter((record, index) => {
    const hasOutcome = !selectedOutcome || selectedOutcome === getOutcome(record);
    const hasUser = !selectedUser || selectedUser === (record.user ?? UNKNOWN_USER);
    return hasOutcome && hasUser && searchTerms.every((term) => searchTexts[index].includes(term));
  });
  const hasOlderRecords = summary.record_count > summary.records.length;
  const suffix = hasOlderRecords ? "newest records. For older ones, use callfence report --until" : "records";
  getElement("match-count").textContent =
    `${matchingRecords.length.toLocaleString()} of the ${summary.records.length.toLocaleString()} ${suffix}.`;
  getElement("show-more").hidden = matchingRecords.length <= limit;
  getElement("records").replaceChildren(...matchingRecords.slice(0, limit).map(createRecordRow));
}

renderTotals();
renderChart();
getElement("period").append(`Generated ${formatTime(summary.made, TIME_FORMAT)}; times are local.`);
setChildren("audited-rules", summary.audited_rules.map(createEnforcementCost));
getElement("audit-section").hidden = !summary.audited_rules.length;
renderPeople();
renderFilesAndSecrets();
setChildren("exceptions", summary.exceptions.map(createException));
renderRanking("rules", summary.rules);
renderRanking("projects", summary.projects);
setChildren("retries", summary.retries.map(createRetrySequence));
setChildren("suggestions", summary.suggestions.map(createSuggestion));
renderRecords(INITIAL_RECORD_COUNT);
getElement("search").oninput = () => renderRecords(INITIAL_RECORD_COUNT);
getElement("person").onchange = () => renderRecords(INITIAL_RECORD_COUNT);
getElement("verdict").onchange = () => renderRecords(INITIAL_RECORD_COUNT);
getElement("show-more").onclick = () => renderRecords(visibleRecordLimit + ADDITIONAL_RECORD_COUNT);
