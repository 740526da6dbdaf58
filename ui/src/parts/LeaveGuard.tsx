import { Button, Group } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { type ComponentProps, useState } from "react";
import { useBlocker } from "react-router";
import { Dialog } from "./Dialog";

function AskToDiscard({ onStay, onDiscard }: { onStay: () => void; onDiscard: () => void }) {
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

const useUnloadGuard = (unsaved: boolean) =>
  useWindowEvent("beforeunload", (event) => unsaved && event.preventDefault());

/** A dialog that asks before it closes on unsaved edits. */
export function EditingDialog({
  unsaved,
  onClose,
  children,
  ...rest
}: { unsaved: boolean } & ComponentProps<typeof Dialog>) {
  const [leaving, setLeaving] = useState(false);
  useUnloadGuard(unsaved);
  return (
    <Dialog size="lg" onClose={() => (unsaved ? setLeaving(true) : onClose())} {...rest}>
      {children}
      {leaving && <AskToDiscard onStay={() => setLeaving(false)} onDiscard={onClose} />}
    </Dialog>
  );
}

/** Asks before unsaved edits are left. A navigation with the state `kept` has put them somewhere. */
export function LeaveGuard({ unsaved }: { unsaved: boolean }) {
  const blocker = useBlocker(({ nextLocation }) => unsaved && nextLocation.state !== "kept");
  useUnloadGuard(unsaved);
  return blocker.state === "blocked" && <AskToDiscard onStay={blocker.reset} onDiscard={blocker.proceed} />;
}
