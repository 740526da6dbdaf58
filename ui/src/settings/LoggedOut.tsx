import { Modal } from "@mantine/core";
import { LockKeyhole } from "lucide-react";
import { Empty } from "../parts/basics";

/** It covers the page, which stays as it is, with its unsaved edits, for when the browser is logged in again. */
export const LoggedOut = () => (
  <Modal.Root opened fullScreen zIndex={1000} onClose={() => {}} transitionProps={{ duration: 0 }}>
    <Modal.Content aria-label="Logged out" style={{ outline: "none" }}>
      <Modal.Body pt="22dvh">
        <Empty icon={LockKeyhole} title="This browser is logged out">
          Its access was revoked, or has run out. On your computer, run <code>teamrun ui</code> to log in there, or{" "}
          <code>teamrun pair</code> to pair a phone again.
        </Empty>
      </Modal.Body>
    </Modal.Content>
  </Modal.Root>
);
