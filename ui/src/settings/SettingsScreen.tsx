import { useParams } from "react-router";
import { Screen } from "../parts/basics";
import { Sections } from "../parts/Sections";
import { Devices } from "./Devices";
import { Providers } from "./Providers";
import { SettingsFile } from "./SettingsFile";

const NAMES = { global: "General", project: "Project", providers: "Agent CLIs", devices: "Devices" };

export default function SettingsScreen() {
  const { section = "" } = useParams();
  const current = section in NAMES ? section : "global";
  return (
    <Screen title="Settings">
      <Sections base="/settings" names={NAMES} current={current}>
        {(current === "global" || current === "project") && <SettingsFile key={current} scope={current} />}
        {current === "providers" && <Providers />}
        {current === "devices" && <Devices />}
      </Sections>
    </Screen>
  );
}
