"use strict";
// Renders the summary that audit/summary.py produces. Logged text is untrusted, so it only ever
// becomes text nodes and titles, never markup.

// Keyed by the values of `CallOutcome`, which are also CSS classes.
const OUTCOME_LABELS = { deny: "denied", ask: "asked", audit: "would have stopped", lifted: "overridden" };
const OUTCOMES = Object.keys(OUTCOME_LABELS);
// Keyed by the counts in a row of `summary.people`.
const COUNT_LABELS = { ...OUTCOME_LABELS, restored: "files restored", masked: "secrets masked" };
const UNKNOWN_USER = "(unknown)"; // as in audit/records.py
// Control characters other than tab and newline, and bidirectional overrides.
const CONTROL_CHARACTERS = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const INITIAL_RECORD_COUNT = 50;
const ADDITIONAL_RECORD_COUNT = 200;
const HOUR_MS = 3600 * 1000;
const DAY_MS = 24 * HOUR_MS;
const MIN_HOURLY_BARS = 24;
const MAX_HOURLY_PERIOD_MS = 3 * DAY_MS;
const MAX_DAILY_BARS = 90;
const DATE_FORMAT = { month: "short", day: "numeric", year: "numeric" };
const TIME_FORMAT = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" };

const summary = JSON.parse(getElement("summary-json").textContent);
const searchTexts = summary.records.map((record) => flattenValues(record).toLowerCase());
let visibleRecordLimit = INITIAL_RECORD_COUNT;

// Formatting

/** `value` can have any JSON type, because a collected record can. */
function escapeControlCharacters(value) {
  const text = value && typeof value === "object" ? JSON.stringify(value, null, 2) : String(value ?? "");
  const escapeCharacter = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(CONTROL_CHARACTERS, escapeCharacter);
}

function formatTime(time, format) {
  return new Date(time).toLocaleString(undefined, format);
}

function formatCounts(counts) {
  return OUTCOMES.map((outcome) => `${counts[outcome] ?? 0} ${OUTCOME_LABELS[outcome]}`).join(", ");
}

function formatQuantity(count, singular, plural = `${singular}s`) {
  return `${count.toLocaleString()} ${count === 1 ? singular : plural}`;
}

function formatPeople(people, peopleCount = people.length) {
  const names = people.map(({ name, calls }) => `${name} (${calls.toLocaleString()})`);
  if (peopleCount > people.length) names.push(`${peopleCount - people.length} more`);
  return names.join(", ");
}

/** A list entry's id is generated, such as `project.4aa22b`, so only its words identify it. */
function hasGeneratedId(ruleId, ruleText) {
  return Boolean(ruleText) && /^(project|user|managed)\.[0-9a-f]{6}$/.test(escapeControlCharacters(ruleId));
}

function getRuleName(ruleId, ruleText) {
  return hasGeneratedId(ruleId, ruleText) ? ruleText : ruleId;
}

/** Return whichever of the id and the words `getRuleName` omits. */
function getRuleCaption(ruleId, ruleText) {
  return hasGeneratedId(ruleId, ruleText) ? ruleId : ruleText;
}

function sumCounts(counts) {
  return OUTCOMES.reduce((sum, outcome) => sum + (counts[outcome] ?? 0), 0);
}

function getBaseName(path) {
  return escapeControlCharacters(path).split("/").pop();
}

/** Keep only the last two components of a longer absolute path. */
function abbreviatePath(path) {
  return path.replace(/^\/.+(\/[^/]+\/[^/]+)$/, "…$1");
}

/** The same classification as `FindingFields.outcome` in audit/records.py. */
function getOutcome(record) {
  if (["pass", "allow"].includes(record.verdict)) return record.would_be ? "audit" : "lifted";
  return record.verdict || record.event;
}

/** Join the scalar values at every depth of `value` with spaces. */
function flattenValues(value) {
  if (value && typeof value === "object") return Object.values(value).map(flattenValues).join(" ");
  return String(value);
}

// DOM construction

function getElement(id) {
  return document.getElementById(id);
}

function createElement(tagName, className, ...children) {
  const element = document.createElement(tagName);
  element.className = className;
  element.append(...children.map((child) => (child instanceof Node ? child : escapeControlCharacters(child))));
  return element;
}

function setChildren(id, children, emptyMessage = "None.") {
  const content = children.length ? children : [createElement("p", "muted", emptyMessage)];
  getElement(id).replaceChildren(...content);
}

/** Create a stacked bar. Its `dimension`, "width" or "height", is 100% at `maxTotal`. */
function createBar(counts, maxTotal, dimension, label) {
  const segments = OUTCOMES.filter((outcome) => counts[outcome]).map((outcome) => {
    const segment = createElement("i", outcome);
    segment.style[dimension] = `${(100 * counts[outcome]) / maxTotal}%`;
    return segment;
  });
  const title = `${escapeControlCharacters(label)}: ${formatCounts(counts)}`;
  return Object.assign(createElement("div", "", ...segments), { title, role: "img", ariaLabel: title });
}

// The chart. A scale maps a time to a bar's index, and an index to its label.

function createHourlyScale(firstTime, lastTime) {
  const startTime = Math.min(firstTime, lastTime - (MIN_HOURLY_BARS - 1) * HOUR_MS);
  return {
    unit: "hour",
    getIndex: (time) => (time - startTime) / HOUR_MS,
    getLabel: (index) => formatTime(startTime + index * HOUR_MS, TIME_FORMAT),
  };
}

function createDailyScale(firstTime, lastTime) {
  const daysPerBar = Math.ceil((lastTime - firstTime + 1) / (MAX_DAILY_BARS * DAY_MS));
  const getLocalMidnight = (time) => new Date(time).setHours(0, 0, 0, 0);
  const startTime = getLocalMidnight(firstTime);
  // Daylight saving time makes some days 23 or 25 hours long: hence the rounding, and labels at noon.
  const countDays = (time) => Math.round((getLocalMidnight(time) - startTime) / DAY_MS);
  return {
    unit: daysPerBar === 1 ? "day" : `${daysPerBar} days`,
    getIndex: (time) => Math.floor(countDays(time) / daysPerBar),
    getLabel: (index) => formatTime(startTime + (index * daysPerBar + 0.5) * DAY_MS, DATE_FORMAT),
  };
}

function renderChart() {
  const hours = Object.entries(summary.hours)
    .map(([hour, counts]) => ({ time: Date.parse(`${hour}:00Z`), counts }))
    .filter(({ time }) => time);
  if (!hours.length) {
    setChildren("chart", [], "Nothing has been logged.");
    return;
  }
  const firstTime = hours[0].time;
  const lastTime = hours.at(-1).time;
  const createScale = lastTime - firstTime < MAX_HOURLY_PERIOD_MS ? createHourlyScale : createDailyScale;
  const scale = createScale(firstTime, lastTime);
  const lastIndex = scale.getIndex(lastTime);
  const buckets = Array.from({ length: lastIndex + 1 }, () => Object.fromEntries(OUTCOMES.map((outcome) => [outcome, 0])));
  for (const { time, counts } of hours) {
    const bucket = buckets[scale.getIndex(time)];
    for (const [outcome, count] of Object.entries(counts)) bucket[outcome] += count;
  }
  const maxTotal = Math.max(...buckets.map(sumCounts));
  const labelledIndices = [0, Math.floor(lastIndex / 2), lastIndex];
  setChildren("chart", buckets.map((counts, index) => createBar(counts, maxTotal, "height", scale.getLabel(index))));
  setChildren("axis", labelledIndices.map((index) => createElement("span", "", scale.getLabel(index))));
  getElement("scale").append(`One bar per ${scale.unit}; the tallest is ${maxTotal.toLocaleString()}.`);
  getElement("period").append(`${formatTime(firstTime, DATE_FORMAT)} to ${formatTime(lastTime, DATE_FORMAT)}. `);
}
