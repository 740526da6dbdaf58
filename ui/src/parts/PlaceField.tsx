import { NativeSelect } from "@mantine/core";
import { useState } from "react";
import { type Place, useProject } from "../api/project";

export const usePlace = (given?: Place) => {
  const project = useProject();
  return useState<Place>(given ?? (project ? "project" : "global"));
};

export function PlaceField({
  value,
  onChange,
  disabled,
}: {
  value: Place;
  onChange: (place: Place) => void;
  disabled?: boolean;
}) {
  const data = [
    { value: "project", label: "This project, to be committed with it", disabled: !useProject() },
    { value: "global", label: "Global, for every project" },
  ];
  return (
    <NativeSelect
      label="Kept in"
      data={data}
      value={value}
      disabled={disabled}
      onChange={(event) => onChange(event.target.value as Place)}
    />
  );
}
