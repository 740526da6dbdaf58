import { TextInput } from "@mantine/core";
import { useVirtualizer } from "@tanstack/react-virtual";
import {
  Check,
  ChevronDown,
  ChevronRight,
  FileMinus,
  FilePen,
  FilePlus,
  FileSymlink,
  MessageSquare,
  Search,
} from "lucide-react";
import { useEffect, useMemo, useRef, useState } from "react";
import { type DiffFile, idOf } from "./diffs";

type Row = { path: string; name: string; depth: number; file?: DiffFile };

const ROW_HEIGHT = 28;
const KINDS = {
  new: [FilePlus, "good", "Added"],
  deleted: [FileMinus, "bad", "Deleted"],
  change: [FilePen, "muted", "Changed"],
  "rename-pure": [FileSymlink, "muted", "Renamed"],
  "rename-changed": [FileSymlink, "muted", "Renamed and changed"],
} as const;

/** In the order of the files. A folder that holds only one folder shares its row. */
function rowsOf(files: DiffFile[], closed: Set<string>, above = "", depth = 0): Row[] {
  const firstPart = (file: DiffFile, folder: string) => file.name.slice(0, file.name.indexOf("/", folder.length) + 1);
  return [...Map.groupBy(files, (file) => firstPart(file, above) || file)].flatMap(([entry, within]): Row[] => {
    if (typeof entry !== "string")
      return [{ path: idOf(entry), name: entry.name.slice(above.length), depth, file: entry }];
    let path = entry;
    for (;;) {
      const [next, ...others] = new Set(within.map((file) => firstPart(file, path)));
      if (!next || others.length) break;
      path = next;
    }
    const row = { path, name: path.slice(above.length, -1), depth };
    return closed.has(path) ? [row] : [row, ...rowsOf(within, closed, path, depth + 1)];
  });
}

type Props = {
  files: DiffFile[];
  current?: string;
  isViewed: (file: DiffFile) => boolean;
  commented: Set<string>;
  onPick: (file: DiffFile) => void;
};

export function FileTree({ files, current, isViewed, commented, onPick }: Props) {
  const [filter, setFilter] = useState("");
  const [closed, setClosed] = useState(new Set<string>());
  const rows = useMemo(() => {
    const wanted = filter.trim().toLowerCase();
    return rowsOf(
      files.filter(({ name }) => name.toLowerCase().includes(wanted)),
      wanted ? new Set() : closed,
    );
  }, [files, filter, closed]);
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  });
  const place = rows.findIndex(({ path }) => path === current);
  useEffect(() => {
    if (place >= 0) list.scrollToIndex(place);
  }, [list, place]);

  function draw({ path, name, file }: Row) {
    const [Icon, tone, kind] = file
      ? KINDS[file.type]
      : [closed.has(path) ? ChevronRight : ChevronDown, "muted", "Folder"];
    return (
      <>
        <Icon className="toned" data-tone={tone} role="img" aria-label={kind} />
        <span className={`clip grow ${!file || isViewed(file) ? "muted" : ""}`}>{name}</span>
        {file && commented.has(file.name) && <MessageSquare className="muted" role="img" aria-label="Has comments" />}
        {file && isViewed(file) && <Check className="muted" role="img" aria-label="Viewed" />}
      </>
    );
  }
  return (
    <nav className="file-tree" aria-label="Changed files">
      <TextInput
        m={8}
        aria-label="Find a file"
        placeholder="Find a file"
        leftSection={<Search />}
        value={filter}
        onChange={(event) => setFilter(event.target.value)}
        onKeyDown={({ key }) => {
          const first = rows.find(({ file }) => file)?.file;
          if (key === "Enter" && first) onPick(first);
        }}
      />
      <div ref={scroller}>
        <div style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ index, start }) => {
            const row = rows[index] as Row;
            return (
              <button
                type="button"
                key={row.path}
                className="row"
                title={row.file?.name}
                style={{ top: start, height: ROW_HEIGHT, paddingLeft: 8 + 12 * row.depth }}
                aria-current={row.path === current || undefined}
                aria-expanded={row.file ? undefined : !closed.has(row.path)}
                onClick={() =>
                  row.file ? onPick(row.file) : setClosed(closed.symmetricDifference(new Set([row.path])))
                }
              >
                {draw(row)}
              </button>
            );
          })}
        </div>
        {!rows.length && <p className="muted text diff-note">No changed file has that in its name.</p>}
      </div>
    </nav>
  );
}
