// Where the file and the draft cannot both be kept. Neither gives way until the person says which.
import { Button, Stack } from "@mantine/core";
import { GitCompare } from "lucide-react";
import type { ReactNode } from "react";
import type { TeamDocument } from "../api/project";
import { confirm, openDialog } from "../parts/dialogs";
import { counted, words } from "../parts/format";
import { showFile } from "./FileText";
import type { Saving } from "./useSaving";

const NAMED_CLASHES = 3;

function spelt(value: unknown): string {
  if (Array.isArray(value)) return value.map(spelt).join("\n");
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (typeof value !== "object") return String(value);
  const parts = Object.entries(value ?? {}).map(([key, each]) => [words(key), each === false ? "" : spelt(each)]);
  return parts.flatMap(([key, text]) => (text ? `${key}: ${text}` : [])).join("\n");
}

const compare = (clashes: Saving["clashes"]) =>
  openDialog(
    "Changed in both",
    () => (
      <Stack gap="sm">
        {clashes.map(({ what, mine, theirs }, index) => (
          <section key={index} className="clash" aria-label={what}>
            <b>{what}</b>
            {Object.entries({ Yours: mine, "The file's": theirs }).map(([whose, value]) => (
              <div key={whose} className="box padded">
                <div className="muted">{whose}</div>
                <p className="text">{spelt(value) || "Nothing"}</p>
              </div>
            ))}
          </section>
        ))}
      </Stack>
    ),
    "xl",
  );

type Props = { file: TeamDocument; saving: Saving; gone: boolean; onCopy: () => void };

export function Conflict({ file, saving, gone, onCopy }: Props) {
  const banner = (news: string, choices: Record<string, () => void>): ReactNode => (
    <div className="banner row wrap" data-tone="warn" role="alert">
      <GitCompare />
      <span style={{ flex: "1 1 240px" }}>{news}</span>
      {Object.entries({ ...choices, "Save mine as a copy…": onCopy }).map(([label, choose]) => (
        <Button key={label} variant="default" onClick={choose}>
          {label}
        </Button>
      ))}
    </div>
  );
  const overwrite = () =>
    confirm(
      "Overwrite the file?",
      "What was changed in the file since it could last be read is replaced by your version.",
      "Overwrite",
      async () => saving.saveOver(file.revision),
    );

  if (gone)
    return banner("The file was deleted. Your version is still here.", {
      "Save it again": () => saving.saveOver(null),
    });
  if (!file.team)
    return banner("The file changed, and can no longer be read as a team. Your version is still here.", {
      "See the file": () => showFile(file),
      "Overwrite…": overwrite,
    });
  const { clashes } = saving;
  if (!clashes.length) return null;
  const named = clashes.slice(0, NAMED_CLASHES).map(({ what }) => `“${what}”`);
  const others = clashes.length > NAMED_CLASHES ? [counted(clashes.length - NAMED_CLASHES, "other")] : [];
  const places = new Intl.ListFormat("en").format([...named, ...others]);
  return banner(`You and the file both changed ${places}. All other edits are kept either way.`, {
    Compare: () => compare(clashes),
    "Take the file's": saving.takeTheirs,
    "Keep mine": saving.keepMine,
  });
}
