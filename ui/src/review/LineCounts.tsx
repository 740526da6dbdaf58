import { useMemo } from "react";
import { type DiffFile, lineCounts } from "./diffs";

export function LineCounts({ files }: { files: DiffFile[] }) {
  const { added, removed } = useMemo(() => lineCounts(files), [files]);
  return (
    <span className="fixed mono">
      <span className="toned" data-tone="good">
        +{added.toLocaleString("en")}
      </span>{" "}
      <span className="toned" data-tone="bad">
        −{removed.toLocaleString("en")}
      </span>
    </span>
  );
}
