import { parsePatchFiles } from "@pierre/diffs";

/** By name. Git lists a renamed file under its old one, which would part it from its folder. */
export const filesOf = (patch: string) =>
  parsePatchFiles(patch)
    .flatMap((each) => each.files)
    .sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
