import { Button, Group } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { useBlocker } from "react-router";
import { Dialog } from "./Dialog";

export function AskToDiscard({ onStay, onDiscard }: { onStay: () => void; onDiscard: () => void }) {
  return (
    <Dialog title="Leave without saving?" onClose={onStay}>
      <p className="text">Your edits are not saved, and will be lost.</p>
      <Group justify="end" gap="xs" mt="md">
        <Button variant="default" data-autofocus onClick={onStay}>
          Keep editing
        </Button>
        <Button color="red.9" onClick={onDiscard}>
          Discard edits
        </Button>
      </Group>
    </Dialog>
  );
}

/** Asks before unsaved edits are left. A navigation with the state `kept` has put them somewhere. */
export function LeaveGuard({ unsaved }: { unsaved: boolean }) {
  const blocker = useBlocker(({ nextLocation }) => unsaved && nextLocation.state !== "kept");
  useWindowEvent("beforeunload", (event) => unsaved && event.preventDefault());
  return blocker.state === "blocked" && <AskToDiscard onStay={blocker.reset} onDiscard={blocker.proceed} />;
}
