// The service words each message once, for the command line. Here it is reworded for the page.

/** What the page calls each command, and the command with `--anyway`. */
const COMMANDS: Record<string, string> = {
  "add-cycles": "Add a cycle",
  again: "Run again",
  allow: "Allow",
  "apply-edit": "Apply the saved team and settings",
  attach: "Open console",
  budget: "Budget",
  cancel: "Cancel",
  devices: "Devices",
  diff: "Changes",
  finish: "Finish",
  "follow-up": "Follow up",
  handoff: "Hand off",
  items: "Items",
  "loop-back": "Loop back",
  "machines add": "Add an SSH host",
  "machines join": "Join",
  "machines key": "Show this machine's key",
  merge: "Merge",
  "merge --anyway": "Merge anyway",
  "merge --despite-pr": "Merge anyway",
  pause: "Pause",
  pr: "Pull request",
  "pr --anyway": "Push and open anyway",
  recheck: "Check again",
  report: "Report",
  restore: "Restore",
  resume: "Resume",
  rewind: "Rewind",
  "runs --all": "Runs",
  "teams convert": "Convert",
  "teams duplicate": "Duplicate to edit",
  "teams list": "Teams",
  "teams new": "New team",
  "teams restore": "Restore deleted",
  tell: "Tell the team",
  tickets: "Board",
  triggers: "Triggers",
  "triggers resume": "Resume",
  undo: "Undo going back",
  unwatch: "Stop watching",
};

/** What the page calls the field or the button of each option. */
const OPTIONS: Record<string, string> = {
  agent: "Agent",
  anyway: "Merge anyway",
  check: "Check",
  column: "Column",
  flag: "Flags",
  global: "Global",
  ignore: "Count the check as failed",
  into: "Into another branch",
  name: "Name",
  "no-sandbox": "Go on without a sandbox",
  program: "Program",
  provider: "Provider",
  step: "Step",
  team: "Team",
  timezone: "Time zone",
  to: "Connection",
  tokens: "Tokens",
  watch: "Watch it",
  worktree: "A worktree of its own",
  yes: "Go there all the same",
};

/** With the options that follow it in words, as in "and --tokens or --time". */
const COMMAND = /`teamrun ([^`]+)`(?: and(?:,? (?:or )?--[a-z-]+)+)?/g;
/** With its placeholder, and only as a remedy offers it: a message may quote a tool or a person too. */
const OPTION = /(?<=\b(?:[Ww]ith|[Aa]dd|or|out|use|as|as in|one a|there;) )--([a-z][a-z-]*)(?: [A-Z][A-Z=]+\b)?/g;
/** A check may be such a command too, and is then the subject of its sentence. */
const TO_TYPE = /`(?:teamrun|git) [^`]*`(?! (?:fail|pass|has not|is flaky|was |on ))/;
/** Code is taken whole, so that no mark inside it ends the sentence. */
const SENTENCE = /(?:`[^`\n]+`|.)+?(?:(?<=[.!?] |\n)(?=\S)|$)/gs;
const CODE = /(`[^`]+`)/;
const LOG = String.raw`/\S*/runs/(\w+)/checks/([^\s/]+\.log)`;

const PHRASES: [RegExp, string][] = [
  // The page follows a run by itself.
  [/(?::| with) `teamrun wait \w+`/g, ""],
  [/ (?:See )?`teamrun (?:wait|show) \w+`[^.]*\./g, ""],
  [/`(--[a-z-]+)`/g, "$1"],
  [/\b([Ii]s|was) merged with --anyway\b/g, "$1 merged all the same"],
  [/, without --run\b/g, ""],
  [/\bawaiting-finalization\b/g, "at its end"],
  [new RegExp(`Its log is ${LOG}`, "g"), "[Open its log](/runs/$1?check=$2)"],
  [new RegExp(`(?:log:? )?${LOG}`, "g"), "[its log](/runs/$1?check=$2)"],
  [/(?<![\w-])Run ([0-9a-f]{10})\b/g, "[The run](/runs/$1)"],
  [/(?<![\w-])run ([0-9a-f]{10})\b/g, "[the run](/runs/$1)"],
];

/** A link that the rewording has made. */
export const LINK = /\[([A-Za-z ]+)\]\((\/runs\/\w+(?:\?check=[^\s)]+)?)\)/;

const quoted = (name?: string) => name && `“${name}”`;

function nameOf(command: string) {
  const [verb, ...rest] = command.split(" ");
  const key = [...rest.map((word) => `${verb} ${word}`), verb].find((each) => each && Object.hasOwn(COMMANDS, each));
  return key && COMMANDS[key];
}

/** The first word of each command that a message tells of. */
export const commandsIn = (message: string) =>
  [...message.matchAll(COMMAND)].map(([, command = ""]) => command.split(" ")[0] ?? "");

const outsideCode = (text: string, change: (prose: string) => string) =>
  text
    .split(CODE)
    .map((part, index) => (index % 2 ? part : change(part)))
    .join("");

const nameOptions = (prose: string) =>
  prose.replace(OPTION, (whole, option) => (Object.hasOwn(OPTIONS, option) && quoted(OPTIONS[option])) || whole);

function withNames(message: string) {
  const plain = PHRASES.reduce((text, [phrase, words]) => text.replace(phrase, words), message);
  const named = plain.replace(COMMAND, (whole, command) => quoted(nameOf(command)) || whole);
  return outsideCode(named, nameOptions)
    .replace(/\b(?:Run|Type|Add) (?=“)/g, "Choose ")
    .replace(/(?<=(?:,|[Tt]hen|and|or) )(?:run|type|add) (?=“)/g, "choose ");
}

const sentencesOf = (text: string): string[] => text.match(SENTENCE) ?? [];
const needsTerminal = (sentence: string) => TO_TYPE.test(sentence);

/** `text` names the page's own buttons and fields. `inTerminal` has the sentences that only a terminal can follow. */
export function forThePage(message: string) {
  const sentences = sentencesOf(withNames(message));
  const inTerminal: string[] = [];
  const kept = sentences.map((sentence, index) => {
    const follows = sentence.startsWith("Then ") && inTerminal.at(-1) === sentences[index - 1]?.trim();
    if (!(follows || needsTerminal(sentence))) return sentence;
    const [fact = ""] = sentence.split(/: |; |, or /);
    const standsAlone = !follows && !fact.startsWith("If ") && fact !== sentence && !needsTerminal(fact);
    // The first sentence is the cause, and is never hidden.
    if (index === 0 && !standsAlone) return sentence;
    inTerminal.push(sentence.trim());
    return standsAlone ? `${fact}.${sentence.match(/\s*$/)}` : "";
  });
  return { text: kept.join("").trim(), inTerminal: inTerminal.join("\n") };
}

/** Its first sentence, for a place that holds one line and no link. */
export const inShort = (message: string) =>
  (sentencesOf(forThePage(message).text)[0] ?? "").trim().replace(new RegExp(LINK, "g"), "$1");
