// A diff as the service gives it, read into files.
import type { FileDiffMetadata, SelectedLineRange } from "@pierre/diffs";
import { api, body, type Schemas, type Sent } from "../api/client";

export type DiffFile = FileDiffMetadata;
export type Diff = Omit<Sent<Schemas["DiffView"]>, "patch"> & { files: DiffFile[] | null };
export type Part = { step?: string; visit?: number; since?: string };
export type Side = "old" | "new";

/** Git writes a file that became a link, or the reverse, as a deletion and an addition of one name. */
export const idOf = (file: DiffFile) => `${file.type === "deleted" ? "-" : "+"}${file.name}`;

/** It changes with the file's content. */
export const stampOf = (file: DiffFile) => `${file.newObjectId ?? file.prevName} ${file.mode}`;

export async function readDiff(run: string, part: Part): Promise<Diff> {
  const params = { path: { run }, query: { ...part, renames: true } };
  const [{ patch, ...diff }, { filesOf }] = await Promise.all([
    body(api.GET("/api/runs/{run}/diff", { params })),
    import("./patches"),
  ]);
  return { ...diff, files: patch === null ? null : filesOf(patch) };
}

export async function readBothSides(run: string, { trees }: Diff, file: DiffFile) {
  async function read(tree: string | undefined, name: string) {
    const params = { path: { run }, query: { tree: tree ?? "", path: name } };
    return { name, contents: (await body(api.GET("/api/runs/{run}/file", { params }))).text };
  }
  const [oldFile, newFile] = await Promise.all([
    read(trees?.[0], file.prevName ?? file.name),
    read(trees?.[1], file.name),
  ]);
  return file.type === "rename-pure" ? { oldFile: null, newFile } : { oldFile, newFile };
}

export function lineCounts(files: DiffFile[]) {
  const hunks = files.flatMap((file) => file.hunks);
  return {
    added: hunks.reduce((sum, hunk) => sum + hunk.additionLines, 0),
    removed: hunks.reduce((sum, hunk) => sum + hunk.deletionLines, 0),
  };
}

/** The lines between two numbers on one side, as far as the diff holds them. */
function codeAt(file: DiffFile, side: Side, first: number, last: number) {
  const name = side === "old" ? "deletion" : "addition";
  const lines = file[`${name}Lines`];
  if (!file.isPartial) return lines.slice(first - 1, last).join("");
  const within = file.hunks.flatMap((hunk) => {
    const [start, count, index] = [hunk[`${name}Start`], hunk[`${name}Count`], hunk[`${name}LineIndex`]];
    return lines.slice(index, index + count).filter((_, offset) => first <= start + offset && start + offset <= last);
  });
  return within.join("");
}

export type Place = { side: Side; startLine: number | null; line: number; code: string };

/** Whether a comment's lines still read as they did. The service shortens long ones, with an ellipsis. */
export function standsAt(file: DiffFile, { side, startLine, line, code }: Place) {
  const now = codeAt(file, side, startLine ?? line, line);
  return now === code || (code.endsWith("…") && now.startsWith(code.slice(0, -1)));
}

/** A selection that crosses from one side to the other keeps only its last line: the sides' numbers do not compare. */
export function placeOf(file: DiffFile, { start, end, side, endSide = side }: SelectedLineRange) {
  const [first, line] = side === endSide ? [Math.min(start, end), Math.max(start, end)] : [end, end];
  const on: Side = endSide === "deletions" ? "old" : "new";
  return {
    path: file.name,
    side: on,
    line,
    startLine: first < line ? first : null,
    code: codeAt(file, on, first, line),
  };
}
