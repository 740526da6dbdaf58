import type { Finding } from "../../api/project";
import type { Fault } from "../../parts/fields";

const SUBJECT = /^(Step '.*?'|Step number \d+|Connection .*? -> .*?): /;
const KEY = /^`[^`]+` (?=must |is |has )/;

/** The errors, each for the field that it is about. There the step and the key go without saying. */
export function faultsOf(findings: Finding[]): Fault[] {
  return findings
    .filter(({ severity }) => severity === "error")
    .map(({ location, message }) => {
      const problem = message.replace(SUBJECT, "").replace(KEY, "This ");
      return { path: location.join("."), message: problem.charAt(0).toUpperCase() + problem.slice(1) };
    });
}
