// The files of a diff in one scrolling list. Only what is in sight is drawn.
import { useComputedColorScheme } from "@mantine/core";
import { preloadHighlighter } from "@pierre/diffs";
import {
  CodeView,
  type CodeViewHandle,
  type CodeViewReactOptions,
  type ControlledCodeViewProps,
} from "@pierre/diffs/react";
import { FileDiff } from "lucide-react";
import { type Ref, useMemo } from "react";
import { complain } from "../api/client";
import { Empty } from "../parts/basics";
import { type Diff, readBothSides } from "./diffs";

type Options<Note> = CodeViewReactOptions<Note, undefined>;
export type Viewer<Note> = CodeViewHandle<Note, undefined>;

const LOOK = {
  preferredHighlighter: "highlights",
  theme: { light: "github-light-high-contrast", dark: "github-dark-high-contrast" },
  diffIndicators: "classic",
  overflow: "wrap",
  stickyHeaders: true,
  layout: { paddingTop: 0, paddingBottom: 24, gap: 0 },
  unsafeCSS: `
    :host { --diffs-bg: var(--surface); }
    [data-diffs-header][data-change-type="rename-pure"] :is([data-additions-count], [data-deletions-count]) { display: none; }
    [data-diffs-header] { background: var(--ground); box-shadow: inset 0 1px var(--line), inset 0 -1px var(--line); }
    [data-additions-count] { color: var(--good); }
    [data-deletions-count] { color: var(--bad); }
  `,
  // The library leaves these buttons without a name.
  onPostRender({ shadowRoot }: HTMLElement) {
    for (const button of shadowRoot?.querySelectorAll("[data-expand-button]") ?? [])
      button.ariaLabel = "Show more lines";
  },
} as const;

// It loads while the service is still working out the diff.
preloadHighlighter({ preferredHighlighter: LOOK.preferredHighlighter, themes: Object.values(LOOK.theme), langs: [] });

type Props<Note> = { run: string; diff: Diff; ref?: Ref<Viewer<Note>> } & ControlledCodeViewProps<Note, undefined>;

export function DiffView<Note>({ run, diff, options, ...rest }: Props<Note>) {
  const themeType = useComputedColorScheme();
  const whole = useMemo<Options<Note>>(
    () => ({
      ...LOOK,
      themeType,
      diffStyle: "unified",
      loadDiffFiles: (file) =>
        readBothSides(run, diff, file).catch((error) => {
          complain(error);
          throw error;
        }),
      ...options,
    }),
    [run, diff, themeType, options],
  );
  if (!diff.files)
    return (
      <Empty icon={FileDiff} title="This diff is too large to show">
        It is over 64 MB. Look at one step's changes, or at the files in the run's workspace.
      </Empty>
    );
  if (!diff.files.length) return <Empty icon={FileDiff} title="No file has changed" />;
  return <CodeView className="diff" containerRef={reachable} options={whole} {...rest} />;
}

function reachable(scroller: HTMLDivElement | null) {
  if (scroller) Object.assign(scroller, { tabIndex: 0, role: "region", ariaLabel: "Diff" });
}
