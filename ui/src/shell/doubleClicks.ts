const CONTROLS = 'button, a, input, label, [role="menuitem"]';

/**
 * The first click of two may close a dialog or take a run away, and the second would then hit what took its place.
 * So the second counts only on the same control.
 */
export function guardDoubleClicks() {
  let first: Element | null = null;
  window.addEventListener(
    "click",
    (event) => {
      // A key, or a label that passes its click on to its field.
      if (!event.detail || (first instanceof HTMLLabelElement && first.control === event.target)) return;
      const control = event.target instanceof Element ? event.target.closest(CONTROLS) : null;
      if (event.detail === 1) first = control;
      else if (control && control !== first) {
        event.preventDefault();
        event.stopPropagation();
      }
    },
    true,
  );
}
