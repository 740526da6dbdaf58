// Typed text as a value, and back. A text that could mean two things is a mistake, and is never guessed at.
import { isTable, type Values } from "../values";
import { Mistake } from "./mistakes";

export type Reading<Value, Typed = string> = {
  read: (typed: Typed) => Value | undefined | Mistake;
  spell: (value: Value) => Typed;
};

/** `above` is a bound that the value may not equal. */
export type Range = { min?: number; above?: number; max?: number };

export const TEXT: Reading<string> = { read: (text) => text || undefined, spell: String };

export const JSON_OBJECT: Reading<Values> = {
  spell: (value) => (Object.keys(value).length ? JSON.stringify(value, null, 2) : ""),
  read(text) {
    const mistake = new Mistake('Write a JSON object, such as {"text": "Hello"}.');
    try {
      const value = text.trim() ? JSON.parse(text) : {};
      return isTable(value) ? value : mistake;
    } catch {
      return mistake;
    }
  },
};

const plainly = new Intl.NumberFormat("en", { useGrouping: false, maximumFractionDigits: 20 }).format;
const grouped = new Intl.NumberFormat("en", { maximumFractionDigits: 20 }).format;

function bounded({ read, spell }: Reading<number>, { min, above, max }: Range): Reading<number> {
  const most = max ?? Number.MAX_SAFE_INTEGER;
  return {
    spell: (value) => (typeof value === "number" ? spell(value) : String(value)), // a file may hold anything
    read(text) {
      const value = text.trim() ? read(text.trim()) : undefined;
      if (typeof value !== "number") return value;
      if (above !== undefined && value <= above) return new Mistake(`It must be more than ${spell(above)}.`);
      if (value < (min ?? 0)) return new Mistake(`It must be at least ${spell(min ?? 0)}.`);
      return value > most ? new Mistake(`It can be at most ${spell(most)}.`) : value;
    },
  };
}

const DECIMAL = /^-?(\d+\.?\d*|\.\d+)$/;
const THOUSANDS = /^-?[1-9]\d{0,2}([, _])\d{3}(\1\d{3})*(\.\d+)?$/;
const digitsOf = (text: string) => (THOUSANDS.test(text) ? text.replace(/[, _]/g, "") : text);

function readWhole(text: string) {
  return /^-?\d+$/.test(digitsOf(text)) ? Number(digitsOf(text)) : new Mistake("Write a whole number, in digits.");
}

function readDecimal(text: string) {
  if (/^\d+,\d{3}$/.test(text))
    return new Mistake(
      `That could mean two amounts. Write ${text.replace(",", "")} or ${Number(text.replace(",", "."))}.`,
    );
  return DECIMAL.test(digitsOf(text))
    ? Number(digitsOf(text))
    : new Mistake("Write a number, with a point as in 2.50.");
}

function readTokens(text: string) {
  const [, count, unit = ""] = /^(\d+(?:\.\d+)?) ?([km])$/i.exec(text) ?? [];
  const tokens = count ? Number(`${count}e${unit.toLowerCase() === "k" ? 3 : 6}`) : readWhole(text);
  return Number.isInteger(tokens) ? tokens : new Mistake("Write a whole number, such as 500,000, 500k or 2M.");
}

export const whole = (range: Range) => bounded({ read: readWhole, spell: plainly }, range);
export const tokens = (range: Range) => bounded({ read: readTokens, spell: grouped }, { min: 1, ...range });
export const money = (range: Range) =>
  bounded({ read: (text) => readDecimal(text.replace(/^\$ ?| ?\$$/, "")), spell: plainly }, { above: 0, ...range });

const UNITS = [
  { letter: "d", names: /^(d|days?)$/, seconds: 86_400 },
  { letter: "h", names: /^(h|hrs?|hours?)$/, seconds: 3600 },
  { letter: "m", names: /^(m|mins?|minutes?)$/, seconds: 60 },
  { letter: "s", names: /^(s|secs?|seconds?)$/, seconds: 1 },
];
const withoutNoise = (seconds: number) => Number(seconds.toFixed(6));

function readSeconds(text: string) {
  if (DECIMAL.test(text)) return new Mistake(`Add a unit: ${text}s, ${text}m or ${text}h.`);
  const spans = [...text.toLowerCase().matchAll(/(\d*\.?\d+) *([a-z]+) */gy)];
  const lengths = spans.map(([, count, name = ""]) => {
    return Number(count) * (UNITS.find(({ names }) => names.test(name))?.seconds ?? Number.NaN);
  });
  const seconds = lengths.reduce((sum, length) => sum + length, 0);
  const isWhole = spans.map(([span]) => span).join("").length === text.length;
  return isWhole && !Number.isNaN(seconds)
    ? withoutNoise(seconds)
    : new Mistake("Write a time such as 45s, 90m or 1h 30m.");
}

function spellSeconds(total: number) {
  let left = withoutNoise(total);
  const spans = UNITS.flatMap(({ letter, seconds }) => {
    const count = seconds === 1 ? left : Math.floor(left / seconds);
    left = withoutNoise(left - count * seconds);
    return count ? [`${plainly(count)}${letter}`] : [];
  });
  return spans.join(" ") || "0s";
}

/** `unit` is how many seconds 1 stands for, in the value and in its range. */
export function duration(range: Range, unit: number) {
  function read(text: string) {
    const seconds = readSeconds(text);
    return typeof seconds === "number" ? seconds / unit : seconds;
  }
  return bounded({ read, spell: (value) => spellSeconds(value * unit) }, { above: 0, ...range });
}
