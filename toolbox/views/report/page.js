"use strict";

// Sorts each block of rows by the full values, not by the printed digits.
function makeSortable(table) {
  const headings = [...table.tHead.rows[1].cells];
  const byText = new Intl.Collator("en", { numeric: true }).compare;
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const opposite = { ascending: "descending", descending: "ascending" };
    const order = opposite[heading.getAttribute("aria-sort")] ?? heading.dataset.first;
    headings.forEach(other => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", order);
    const sign = order === "ascending" ? 1 : -1;
    const compare = (...rows) => {
      const cells = rows.map(row => row.cells[column]);
      const [a, b] = cells.map(cell => cell.dataset.value ?? cell.textContent);
      if (!a || !b) return !a - !b;  // Blanks go last, either way.
      return sign * ("value" in cells[0].dataset ? a - b : byText(a, b));
    };
    for (const body of table.tBodies) {
      body.append(...[...body.querySelectorAll("tr:not(.block)")].sort(compare));
    }
  }));
}

// For a table that is wider than the window, with its first column pinned.
function makeScrollable(table) {
  // By itself, a browser leaves a focused heading partly under the pinned column.
  table.addEventListener("focusin", ({ target }) => {
    if (target.matches(":focus-visible")) target.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
  const box = table.parentElement;
  new ResizeObserver(() => {
    document.getElementById("more").hidden = box.scrollWidth <= box.clientWidth;
    // A data set's name stays in view, beside the pinned column.
    table.style.setProperty("--pinned", `${table.querySelector(".name").offsetWidth}px`);
  }).observe(box);
}

// The methods that were chosen in a legend. If there is none, all are shown.
const chosen = new Set();
const isShown = method => chosen.size === 0 || chosen.has(method);

function showChosen() {
  for (const element of document.querySelectorAll("[data-method]")) {
    const { method } = element.dataset;
    element.classList.toggle("muted", !isShown(method));
    element.querySelector("button")?.setAttribute("aria-pressed", chosen.has(method));
  }
}

const least = (items, cost) => items.reduce((best, item) => cost(item) < cost(best) ? item : best);

// The slider and the pointer both choose a threshold, and the legend gives the values there.
function makeReadable(plot) {
  const area = plot.querySelector(".area"), slider = plot.querySelector("input");
  const rows = plot.querySelectorAll(".legend tbody tr");
  const curves = [...area.querySelectorAll("[data-method]")].map((group, index) => {
    const line = group.querySelector("polyline");
    const thresholds = line.dataset.thresholds.split(" ").map(Number);
    const points = line.getAttribute("points").split(" ").map((pair, step) => {
      const [x, y] = pair.split(",");
      return { x, y, threshold: thresholds[step], group };
    });
    return { method: group.dataset.method, group, row: rows[index], points };
  });

  function read() {
    const threshold = slider.value / slider.max;
    const spoken = [plot.querySelector("output").value = threshold.toFixed(3)];
    for (const { method, group, row, points } of curves) {
      const point = least(points, point => Math.abs(point.threshold - threshold));
      group.querySelector(".dot").setAttribute("d", `M${point.x} ${point.y}h0`);
      const cells = [...row.querySelectorAll("td")];
      cells.forEach(cell => cell.textContent = point[cell.dataset.axis]);
      if (isShown(method)) spoken.push(`${method} ${cells.map(cell => cell.textContent).join(", ")}`);
    }
    slider.setAttribute("aria-valuetext", spoken.join("; "));
  }

  function highlight(pointed) {
    for (const { group, row } of curves) {
      [group, row].forEach(element => element.classList.toggle("pointed", group === pointed));
    }
  }

  function point(event) {
    const points = curves.filter(curve => isShown(curve.method)).flatMap(curve => curve.points);
    if (points.length === 0) return;
    const { a, d, e, f } = area.firstElementChild.getScreenCTM();
    const nearest = least(
      points, ({ x, y }) => Math.hypot(a * x + e - event.clientX, d * y + f - event.clientY));
    slider.value = Math.round(nearest.threshold * slider.max);
    highlight(nearest.group);
    read();
  }

  area.addEventListener("pointermove", point);
  area.addEventListener("pointerdown", point);
  area.addEventListener("click", () => slider.focus({ preventScroll: true }));
  area.addEventListener("mouseleave", () => highlight(null));
  slider.addEventListener("input", read);
  slider.addEventListener("focus", read);
  for (const { method, row } of curves) {
    row.querySelector("button").addEventListener("click", () => {
      if (!chosen.delete(method)) chosen.add(method);
      showChosen();
    });
  }
  read();
}

makeSortable(document.getElementById("scores"));
makeScrollable(document.getElementById("scores"));
document.querySelectorAll(".plot").forEach(makeReadable);
document.addEventListener("keydown", event => {
  if (event.key !== "Escape") return;
  chosen.clear();
  showChosen();
});
