import { useMediaQuery } from "@mantine/hooks";

/** The width is that of the style sheets. */
export const useOnPhone = () => useMediaQuery("(width <= 760px)", false, { getInitialValueInEffect: false });
