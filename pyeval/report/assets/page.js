// Adds interaction to a page that is complete without it. Every number is looked up in the JSON that
// pyeval/report/script_data.py writes: this script computes no statistic.

/**
 * @typedef {{x: number, y: number, fields: [string, number][], followsCutoff: boolean}} Track
 * @typedef {{tracks: Track[][], cutoffRange: [number, number] | null}} ChartData
 * @typedef {{cutoffs: string[], bounds: string[], nextScores: string[], cells: string[][],
 *   precision: string, sign: number, initialIndex: number}} ControlData
 * @typedef {{arrays: (number | string | null)[][], charts: ChartData[],
 *   controls: Record<string, ControlData>}} PageData
 * @typedef {{track: Track, group: SVGGElement, x: (number | null)[], y: (number | null)[]}} Curve
 * @typedef {(index: number, cutoff: number) => void} CutoffListener
 */

const PLOT_SIZE = 1000;
const MAX_VISIBLE_ROWS = 500;
const MIN_FILTERABLE_ROWS = 8;

/** @type {PageData} */
const data = JSON.parse(getElement(document, "#data", HTMLScriptElement).text);
/** @type {{model: string | undefined, listener: CutoffListener}[]} */
const cutoffListeners = [];

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 */
function getElements(parent, selector, type) {
  return /** @type {T[]} */ ([...parent.querySelectorAll(selector)].filter((node) => node instanceof type));
}

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 */
function getElement(parent, selector, type) {
  const element = parent.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`No element matches ${selector}.`);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @returns {HTMLElementTagNameMap[K]}
 */
function createElement(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/**
 * Append an SVG element to `svg`, in the colour and under the model toggle of `group`.
 * @param {SVGSVGElement} svg
 * @param {string} tag
 * @param {string} className
 * @param {SVGGElement} [group]
 */
function appendOverlay(svg, tag, className, group) {
  const wrapper = group?.cloneNode() ?? document.createElementNS(svg.namespaceURI, "g");
  const element = wrapper.appendChild(document.createElementNS(svg.namespaceURI, tag));
  element.setAttribute("class", className);
  svg.append(wrapper);
  return element;
}

/**
 * Set attributes to plot coordinates, or hide `element` if any is undefined or outside the plot.
 * @param {Element} element
 * @param {Record<string, number | null | undefined>} coordinates
 */
function positionOverlay(element, coordinates) {
  const isVisible = Object.values(coordinates).every(isInsidePlot);
  element.toggleAttribute("hidden", !isVisible);
  for (const [name, value] of isVisible ? Object.entries(coordinates) : []) {
    element.setAttribute(name, `${(100 * Number(value)) / PLOT_SIZE}%`);
  }
}

/** @param {number | null | undefined} coordinate */
function isInsidePlot(coordinate) {
  return typeof coordinate === "number" && coordinate >= 0 && coordinate <= PLOT_SIZE;
}

/** @param {HTMLElement} figure */
function initializeChart(figure) {
  const chart = data.charts[Number(figure.dataset.chart)];
  const svg = getElement(figure, ".plot > svg", SVGSVGElement);
  /** @type {Curve[]} */
  const curves = [];
  chart.tracks.forEach((tracks, series) => {
    const group = getElement(svg, `[data-series="${series}"]`, SVGGElement);
    const { model } = group.dataset;
    for (const track of tracks) {
      const [x, y] = /** @type {(number | null)[][]} */ ([data.arrays[track.x], data.arrays[track.y]]);
      curves.push({ track, group, x, y });
      if (!track.followsCutoff || !(String(model) in data.controls)) continue;
      const marker = appendOverlay(svg, "circle", "marker", group);
      marker.setAttribute("r", "6");
      cutoffListeners.push({ model, listener: (i) => positionOverlay(marker, { cx: x[i], cy: y[i] }) });
    }
    if (chart.cutoffRange && String(model) in data.controls) {
      const [start, stop] = chart.cutoffRange;
      const line = appendOverlay(svg, "line", "cutoff-line", group);
      /** @type {CutoffListener} */
      const listener = (_, cutoff) => {
        const x = (PLOT_SIZE * (cutoff - start)) / (stop - start);
        positionOverlay(line, { x1: x, x2: x, y2: PLOT_SIZE });
      };
      cutoffListeners.push({ model, listener });
    }
  });
  initializeTooltip(figure, svg, curves);
}

/**
 * Show the values of the point nearest to the pointer, or of the point that the arrow keys reach.
 * @param {HTMLElement} figure
 * @param {SVGSVGElement} svg
 * @param {Curve[]} curves
 */
function initializeTooltip(figure, svg, curves) {
  const plot = getElement(figure, ".plot", HTMLElement);
  const tooltip = figure.appendChild(createElement("div", { className: "tooltip", role: "status" }));
  const cursor = appendOverlay(svg, "circle", "cursor");
  cursor.setAttribute("r", "5");
  let current = -1;

  const listPoints = () =>
    curves
      .filter(({ group }) => !group.hasAttribute("hidden"))
      .flatMap((curve) => curve.x.map((x, index) => ({ curve, index, x: x ?? -1, y: curve.y[index] ?? -1 })))
      .filter(({ x, y }) => isInsidePlot(x) && isInsidePlot(y));
  /** @type {ReturnType<typeof listPoints>} */
  let points = [];

  /** @param {number} position The index in `points`, or -1 to hide the tooltip. */
  function showPoint(position) {
    current = position;
    const point = points[position];
    positionOverlay(cursor, { cx: point?.x, cy: point?.y });
    tooltip.textContent = point ? describePoint(point.curve, point.index) : "";
    if (!point) return;
    const [outer, inner] = [figure.getBoundingClientRect(), svg.getBoundingClientRect()];
    const left = inner.left - outer.left + (inner.width * point.x) / PLOT_SIZE - tooltip.offsetWidth / 2;
    const top = inner.top - outer.top + (inner.height * point.y) / PLOT_SIZE;
    tooltip.style.left = `${Math.max(0, Math.min(left, outer.width - tooltip.offsetWidth))}px`;
    tooltip.style.top = `${top > tooltip.offsetHeight + 14 ? top - tooltip.offsetHeight - 14 : top + 14}px`;
  }

  /** @param {PointerEvent} event */
  function showNearestPoint(event) {
    points = listPoints();
    const { left, top, width, height } = svg.getBoundingClientRect();
    const distances = points.map(({ x, y }) =>
      Math.hypot(
        left + (width * x) / PLOT_SIZE - event.clientX,
        top + (height * y) / PLOT_SIZE - event.clientY,
      ),
    );
    showPoint(distances.indexOf(distances.reduce((a, b) => Math.min(a, b), Infinity)));
  }

  showPoint(-1);
  Object.assign(plot, { tabIndex: 0, role: "group", ariaLabel: "Chart. The arrow keys show its values." });
  plot.addEventListener("pointermove", showNearestPoint);
  plot.addEventListener("pointerdown", showNearestPoint);
  // A finger leaves when it lifts, and its values stay until the chart loses focus.
  plot.addEventListener("pointerleave", (event) => event.pointerType === "touch" || showPoint(-1));
  plot.addEventListener("blur", () => showPoint(-1));
  plot.addEventListener("keydown", (event) => {
    if (event.key === "Escape") showPoint(-1);
    points = listPoints();
    const jump = Math.ceil(points.length / 20);
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, PageDown: jump, PageUp: -jump }[
      event.key
    ];
    if (step === undefined) return;
    event.preventDefault();
    showPoint(Math.max(0, Math.min(current + step, points.length - 1)));
  });
}

/**
 * @param {Curve} curve
 * @param {number} index
 */
function describePoint({ track, group }, index) {
  const control = track.followsCutoff ? data.controls[String(group.dataset.model)] : undefined;
  const fields = track.fields.map(([label, texts]) =>
    [label, data.arrays[texts][index]].filter(Boolean).join(": "),
  );
  return [group.dataset.label, control && `Cutoff: ${control.cutoffs[index]}`, ...fields]
    .filter(Boolean)
    .join("\n");
}

/**
 * Return the index of the stored point that `cutoff` selects, or else of the nearest one.
 * @param {ControlData} control
 * @param {number} cutoff
 */
function findPoint({ cutoffs, bounds, nextScores, precision, sign }, cutoff) {
  // NumPy compares a cutoff with the scores in their own precision.
  const value = sign * (precision === "float32" ? Math.fround(cutoff) : cutoff);
  const upperBounds = cutoffs.map((text, index) => sign * Number(bounds[index] || text));
  const index = upperBounds.findLastIndex((bound) => bound >= value);
  const isLast = index === cutoffs.length - 1;
  const isInside = isLast || value > sign * Number(nextScores[index]);
  if (isInside) return { index, isExact: precision !== "" };
  const isNextCloser = value - upperBounds[index + 1] < upperBounds[index] - value;
  return { index: isNextCloser ? index + 1 : index, isExact: false };
}

/** @param {HTMLElement} panel */
function initializeControl(panel) {
  const model = String(panel.dataset.control);
  const control = data.controls[model];
  const slider = getElement(panel, '[type="range"]', HTMLInputElement);
  const field = getElement(panel, '[type="number"]', HTMLInputElement);
  const output = getElement(panel, "output", HTMLOutputElement);
  const status = getElement(panel, ".status", HTMLElement);
  /** The slider ascends with the cutoff. This maps its value to a point's index, and back. */
  const mirrorIndex = (/** @type {number} */ index) =>
    control.sign > 0 ? control.cutoffs.length - 1 - index : index;

  /**
   * @param {number} index
   * @param {string} cutoff A cutoff that selects the point at `index`.
   */
  function selectPoint(index, cutoff, message = "") {
    output.value = slider.ariaValueText = cutoff;
    slider.valueAsNumber = mirrorIndex(index);
    status.textContent = message;
    for (const cell of getElements(panel, "[data-cell]", HTMLElement)) {
      cell.textContent = control.cells[Number(cell.dataset.cell)][index];
    }
    for (const entry of cutoffListeners) if (entry.model === model) entry.listener(index, Number(cutoff));
  }

  // A number field cannot hold infinity.
  const updateField = () => {
    field.value = Number.isFinite(Number(output.value)) ? output.value : "";
    field.placeholder = output.value;
  };

  slider.addEventListener("input", () => {
    // If a score is infinite, an infinite cutoff selects its rows, and the first point is unreachable.
    const cutoff = control.cutoffs[mirrorIndex(slider.valueAsNumber)];
    selectPoint(control.cutoffs.lastIndexOf(cutoff), cutoff);
    updateField();
  });
  field.addEventListener("input", () => {
    if (field.value === "") return;
    const storedIndex = control.cutoffs.indexOf(field.value);
    const { index, isExact } =
      storedIndex < 0 ? findPoint(control, field.valueAsNumber) : { index: storedIndex, isExact: true };
    if (isExact) selectPoint(index, field.value);
    else selectPoint(index, control.cutoffs[index], `The nearest stored cutoff to ${field.value} is shown.`);
  });
  field.addEventListener("change", updateField);
  selectPoint(control.initialIndex, output.value);
  updateField();
  getElement(panel, ".inputs", HTMLElement).hidden = false;
}

/** @param {HTMLElement} container */
function initializeTable(container) {
  const body = getElement(container, "tbody.rows", HTMLTableSectionElement);
  const headers = getElements(container, "thead th", HTMLTableCellElement);
  const rows = [...body.rows].map((element, index) => {
    const labels = [...element.querySelectorAll("th, .text")].map((cell) => cell.textContent);
    return { element, index, text: labels.join(" ").toLowerCase() };
  });
  const ariaLabel = `Filter: ${getElement(container, ".scroll", HTMLElement).ariaLabel}`;
  const filter = createElement("input", { type: "search", placeholder: "Filter", ariaLabel });
  const status = createElement("span", { className: "aside", role: "status" });
  const showAll = createElement("button", { textContent: "Show all" });
  const tools = createElement("div", { className: "tools", hidden: rows.length < MIN_FILTERABLE_ROWS });
  let rowLimit = MAX_VISIBLE_ROWS;

  function renderRows() {
    const words = filter.value.toLowerCase().split(/\s+/);
    const matches = rows.filter(({ text }) => words.every((word) => text.includes(word)));
    const visible = matches.slice(0, rowLimit);
    body.replaceChildren();
    for (const { element } of visible) body.append(element);
    status.textContent = `${visible.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} rows`;
    showAll.hidden = visible.length === matches.length;
  }

  for (const header of headers) {
    const button = createElement("button", { textContent: header.textContent });
    header.replaceChildren(button);
    header.addEventListener("click", () => {
      const sign = header.ariaSort === "ascending" ? -1 : 1;
      for (const other of headers) other.ariaSort = null;
      header.ariaSort = sign > 0 ? "ascending" : "descending";
      // Undefined values have rank -1, and come last in both directions.
      const ranks = String(header.dataset.ranks).split(" ").map(Number);
      const keys = ranks.map((rank) => (rank < 0 ? rows.length : sign * rank));
      rows.sort((a, b) => keys[a.index] - keys[b.index]);
      renderRows();
    });
  }
  filter.addEventListener("input", renderRows);
  showAll.addEventListener("click", () => {
    rowLimit = Infinity;
    renderRows();
  });
  tools.append(filter, status, showAll);
  container.prepend(tools);
  renderRows();
}

/**
 * Show one child of `container` at a time, chosen from a list.
 * @param {HTMLElement} container
 */
function initializeSelector(container) {
  const items = getElements(container, ":scope > [data-name]", HTMLElement);
  if (items.length < 2) return;
  const select = createElement("select", {});
  const label = createElement("label", {
    className: "selector",
    textContent: `${container.dataset.selector} `,
  });
  const showSelected = () => {
    for (const [index, item] of items.entries())
      item.classList.toggle("unselected", index !== select.selectedIndex);
  };
  select.append(...items.map((item) => new Option(item.dataset.name)));
  select.addEventListener("change", showSelected);
  label.append(select);
  container.prepend(label);
  showSelected();
}

/** @param {HTMLElement} toolbar */
function initializeModelToggles(toolbar) {
  toolbar.hidden = false;
  for (const checkbox of getElements(toolbar, "input", HTMLInputElement)) {
    checkbox.addEventListener("change", () => {
      for (const element of document.querySelectorAll(`[data-model="${checkbox.value}"]`)) {
        element.toggleAttribute("hidden", !checkbox.checked);
      }
    });
  }
}

/**
 * In a notebook's frame, a fragment link would load the notebook's own address.
 * @param {HTMLAnchorElement} link
 */
function initializeLink(link) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const section = getElement(document, String(link.getAttribute("href")), HTMLElement);
    section.scrollIntoView();
    section.focus({ preventScroll: true });
  });
}

getElements(document, "[data-chart]", HTMLElement).forEach(initializeChart);
getElements(document, "[data-control]", HTMLElement).forEach(initializeControl);
getElements(document, "[data-sortable]", HTMLElement).forEach(initializeTable);
getElements(document, "[data-selector]", HTMLElement).forEach(initializeSelector);
getElements(document, ".models", HTMLElement).forEach(initializeModelToggles);
getElements(document, "nav a", HTMLAnchorElement).forEach(initializeLink);
document.body.classList.add("scripted");
