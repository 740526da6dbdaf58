import { Kbd, Stack, Title } from "@mantine/core";
import { openDialog } from "../parts/dialogs";

type Shortcuts = [keys: string, effect: string][];

export const IN_A_LIST: Shortcuts = [
  ["J, K", "Next and previous run"],
  ["Enter", "Open the run"],
  ["Space", "Show or hide the preview"],
  ["A", "Answer its question"],
  ["C", "Open its failed check"],
  ["V", "Review its changes"],
  ["T", "Tell the team, or follow up"],
  ["R", "Resume"],
  ["F", "Finish"],
  ["M", "Merge"],
  ["E", "Dismiss"],
  ["X", "Select; Shift J and Shift K select on"],
  ["Ctrl/⌘ A", "Select all"],
  ["/", "Search"],
];

const IN_THE_EDITOR: Shortcuts = [
  ["Ctrl/⌘ S", "Save the team"],
  ["Ctrl/⌘ Z", "Undo; with Shift, redo"],
  ["Ctrl/⌘ C, X, V, D", "Copy, cut, paste or duplicate the selected steps"],
  ["Arrows, Delete", "Move or remove what is selected on the canvas"],
];

const ON_THE_BOARD: Shortcuts = [
  ["Arrows", "Go from card to card"],
  ["Shift Arrows", "Move the card, or all that are selected"],
  ["X", "Select"],
  ["/", "Search"],
];

export function ShortcutList({ shortcuts }: { shortcuts: Shortcuts }) {
  return (
    <ul className="shortcuts">
      {shortcuts.map(([keys, effect]) => (
        <li className="row" key={keys}>
          <span className="grow">{effect}</span>
          <Kbd className="fixed">{keys}</Kbd>
        </li>
      ))}
    </ul>
  );
}

/** `sections` are in the order of their number keys. */
export function showShortcuts(sections: string[]) {
  const groups: Record<string, Shortcuts> = {
    Everywhere: [
      ["N", "New run"],
      [`1 – ${sections.length}`, sections.join(", ")],
      ["Ctrl/⌘ Enter", "Send a task or an answer"],
      ["Shift Esc", "Leave a console"],
      ["Esc", "Close the top layer"],
    ],
    "Inbox and Runs": IN_A_LIST,
    "A review": [
      ["J, K", "Next and previous file"],
      ["V", "Mark the file as viewed"],
      ["C", "Comment on the file"],
    ],
    "A team": IN_THE_EDITOR,
    Board: ON_THE_BOARD,
  };
  openDialog("Keyboard", () => (
    <Stack gap="xs" tabIndex={0} role="region" aria-label="Shortcuts">
      {Object.entries(groups).map(([title, shortcuts]) => (
        <section key={title}>
          <Title order={3}>{title}</Title>
          <ShortcutList shortcuts={shortcuts} />
        </section>
      ))}
    </Stack>
  ));
}
