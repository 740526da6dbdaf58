import { type CSSVariablesResolver, createTheme } from "@mantine/core";

const small = { defaultProps: { size: "xs" } };
const field = { defaultProps: { size: "xs", inputWrapperOrder: ["label", "input", "description", "error"] } };

export const theme = createTheme({
  primaryColor: "indigo",
  primaryShade: 8,
  defaultRadius: 6,
  fontWeights: { medium: "500" },
  cursorType: "pointer",
  respectReducedMotion: true,
  fontFamily: '"Inter Variable", system-ui, sans-serif',
  fontFamilyMonospace: 'ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace',
  fontSizes: { xs: "0.8125rem", sm: "0.8125rem", md: "0.8125rem", lg: "0.9375rem", xl: "1.125rem" },
  headings: {
    fontWeight: "600",
    sizes: { h1: { fontSize: "1.125rem" }, h2: { fontSize: "0.875rem" }, h3: { fontSize: "0.8125rem" } },
  },
  colors: {
    dark: [
      "#e2e3e8",
      "#bfc1c9",
      "#9a9da8",
      "#6c6f7a",
      "#33353d",
      "#2a2c33",
      "#202227",
      "#17181c",
      "#121316",
      "#0c0d0f",
    ],
  },
  components: {
    Button: small,
    Checkbox: small,
    Switch: small,
    SegmentedControl: { defaultProps: { size: "xs", transitionDuration: 0 } },
    TextInput: field,
    Textarea: field,
    NativeSelect: field,
    Autocomplete: field,
    TagsInput: field,
    ActionIcon: { defaultProps: { variant: "subtle", color: "gray" } },
    Menu: { defaultProps: { shadow: "md", position: "bottom-end", withInitialFocusPlaceholder: false } },
    Tooltip: { defaultProps: { openDelay: 400 } },
    Modal: {
      defaultProps: {
        closeButtonProps: { "aria-label": "Close" },
        transitionProps: { duration: 0 },
        overlayProps: { backgroundOpacity: 0.4 },
      },
    },
  },
});

/** Mantine's own greys and red are too faint to read. */
const readable = { "--mantine-color-dimmed": "var(--muted)", "--mantine-color-error": "var(--bad)" };
export const variables: CSSVariablesResolver = () => ({
  variables: {},
  light: { ...readable, "--mantine-color-text": "#1b1d23", "--mantine-color-placeholder": "#717580" },
  dark: { ...readable, "--mantine-color-placeholder": "#8b8e99" },
});
