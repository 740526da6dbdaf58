import { useEffect, useEffectEvent, useState } from "react";
import { complain } from "../api/client";

type Recognition = {
  continuous: boolean;
  onresult: (event: { resultIndex: number; results: SpeechRecognitionResultList }) => void;
  onerror: (event: { error: string }) => void;
  onend: (() => void) | null;
  start(): void;
  stop(): void;
};
const browser = window as Partial<Record<"SpeechRecognition" | "webkitSpeechRecognition", new () => Recognition>>;
const Recognizer = browser.SpeechRecognition ?? browser.webkitSpeechRecognition;

/** Null where the browser has none. */
export function useDictation(onWords: (text: string) => void) {
  const [listening, setListening] = useState(false);
  const hear = useEffectEvent(onWords);
  useEffect(() => {
    if (!listening || !Recognizer) return;
    const recognition = new Recognizer();
    recognition.continuous = true;
    recognition.onresult = ({ results, resultIndex }) =>
      hear(
        Array.from(results)
          .slice(resultIndex)
          .map((result) => result[0]?.transcript)
          .join(""),
      );
    recognition.onerror = ({ error }) => complain({ message: `Dictation stopped: ${error}.` });
    recognition.onend = () => setListening(false);
    recognition.start();
    return () => {
      recognition.onend = null;
      recognition.stop();
    };
  }, [listening]);
  return Recognizer ? { listening, toggle: () => setListening(!listening) } : null;
}
