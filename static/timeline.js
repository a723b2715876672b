// Each slice of a chart is a link. This adds dragging across several.
"use strict";

{
  let first = null;

  const between = (a, b) => {
    const all = [...a.parentElement.children];
    const ends = [all.indexOf(a), all.indexOf(b)];
    return all.slice(Math.min(...ends), Math.max(...ends) + 1);
  };

  const highlight = (chosen) => {
    for (const slice of document.querySelectorAll(".chooser a")) {
      slice.classList.toggle("chosen", chosen.includes(slice));
    }
  };

  document.addEventListener("mousedown", (event) => {
    first = event.button === 0 ? event.target.closest?.(".chooser a") : null;
    if (first) {
      event.preventDefault(); // Or the browser would drag the link.
    }
  });

  // By position, so that a drag past either end, or above or below, still counts.
  document.addEventListener("mousemove", ({ clientX }) => {
    if (first?.isConnected) {
      const all = [...first.parentElement.children];
      highlight(between(first, all.findLast((slice) => slice.getBoundingClientRect().left <= clientX) ?? all[0]));
    }
  });

  // A refresh would wipe the highlight.
  document.addEventListener("htmx:beforeSwap", (event) => first && event.preventDefault());

  document.addEventListener("mouseup", () => {
    const chosen = [...document.querySelectorAll(".chooser .chosen")].map((slice) => new URL(slice.getAttribute("href"), location));
    first = null;
    highlight([]);
    if (chosen.length > 1) {
      chosen[0].searchParams.set("to", chosen.at(-1).searchParams.get("to"));
      location.assign(chosen[0]);
    }
  });
}
