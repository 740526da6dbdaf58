import { Stack } from "@mantine/core";
import type { TeamDocument } from "../api/project";
import { openDialog } from "../parts/dialogs";
import { Findings } from "./Findings";

export function FileText({ file }: { file: TeamDocument }) {
  return (
    <Stack gap="xs">
      <code className="muted text">{file.path}</code>
      <Findings findings={file.findings} />
      <pre className="box padded mono text">{file.text}</pre>
    </Stack>
  );
}

export const showFile = (file: TeamDocument) => openDialog("The team's file", () => <FileText file={file} />, "xl");
