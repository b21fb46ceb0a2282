"use strict";
const CLASSES = ["C-", "CC-", "B-", "BB-", "A", "AA", "B+", "BB+", "C+", "CC+"];

function sortKey(text) {
  const [word] = text.split(" ");
  if (CLASSES.includes(word)) return CLASSES.indexOf(word);
  const number = Number(word.replace("<.001", "0").replace(/[,%]/g, "").replace(/inf$/, "Infinity"));
  return Number.isNaN(number) ? text : number;
}

function compare(first, second) {
  const [x, y] = [sortKey(first), sortKey(second)];
  if (typeof x === "number" && typeof y === "number") return (x > y) - (x < y);
  return first.localeCompare(second, "en", { numeric: true });
}

for (const button of document.querySelectorAll("table.sortable th button")) {
  button.addEventListener("click", () => {
    const header = button.parentElement;
    const body = header.closest("table").tBodies[0];
    const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    const text = (row) => row.cells[header.cellIndex].textContent;
    // Empty cells go last in either direction.
    const order = (x, y) => !text(x) - !text(y) || direction * compare(text(x), text(y));
    body.append(...[...body.rows].sort(order));
  });
}
