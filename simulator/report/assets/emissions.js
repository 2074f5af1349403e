// The emissions report: the JSON of docs/reference/report.md, drawn.

const report = /** @type {any} */ (pageData());
const { totals } = report;
const savings = report.savings ?? [];

const BASES = {
  "average-lifecycle": "the grid's average, over its plants' whole life cycle",
  "average-direct": "the grid's average, of what its plants emit as they run",
  "marginal-lifecycle": "that of the plants that answer a change in demand, over their life cycle",
  "marginal-direct": "that of the plants that answer a change in demand, as they run",
  unstated: "on a basis that the scenario does not state",
};

const GAP_MEANINGS = {
  no_scheduler: "The scheduler was silent. The last known pods were booked.",
  ends_estimated: "Pods ended unseen. They were booked until a scheduler was back.",
  starts_late: "Pods were reported late. The first part of their runs is missing.",
  stays_dropped: "Short pods may be missing.",
  node_lost: "A node with pods stopped answering. They were booked as using nothing.",
  restored: "The ledger was restored from an earlier copy. Pods that ended since are missing.",
  stale_data: "A site's data was too old. Its last value was booked.",
  no_data: "A site had no data. Nothing was booked for it.",
  no_price: "A site had no price. Its energy and emissions were booked, and its money is incomplete.",
  bad_meter: "A meter read what the nodes cannot draw. Their power curves were booked.",
  clock_set_back: "The clock was set back, so this time passed twice. Only the first was booked.",
};
const GAPS_SHOWN_MAX = 50;

const mass = unitFor(UNITS.mass, totals.carbon_g);
const energy = unitFor(UNITS.energy, totals.energy_wh);
const hasMoney = report.sites.some((site) => site.money);

/** @type {(date: Date) => string} */
const momentOf = (date) =>
  `${utc(date, { day: "numeric", month: "short", year: "numeric" })}, ${clockOf(date)}`;
/** @type {(text: string) => HTMLElement} */
const badge = (text) => html("span", { class: "badge" }, text);
/** @type {(text: string, quality: string) => HTMLElement} */
const labelled = (text, quality) => html("span", {}, text, html("small", {}, quality));
/** @type {(part: number, whole: number) => string} */
const shareOf = (part, whole) => percent(whole > 0 ? (100 * part) / whole : null);

/** @type {(title: string, figure: string, quality: string) => HTMLElement} */
const tile = (title, figure, quality) =>
  html("div", { class: "tile" }, title, html("strong", {}, figure), badge(quality));

/** Like `table`, with a last row that is the sum of the others. */
function tableWithTotal(rows, total, columns) {
  const drawn = table([...rows, { ...total, name: "Total" }], columns.filter(Boolean));
  drawn.querySelector("tbody tr:last-child")?.classList.add("total");
  return drawn;
}

function showHeader() {
  const period = `${momentOf(new Date(report.from))} to ${momentOf(new Date(report.to))} UTC`;
  document.title = `${report.scenario} · Emissions · ${period}`;
  byId("name").textContent = report.scenario;
  byId("facts").append(period, badge(`Carbon basis: ${report.basis}`));
  if (savings.some((saving) => saving.kind === "potential")) {
    byId("facts").append(badge("Shadow mode"));
  }
  byId("caveats").append(...report.caveats.map((text) => html("p", { class: "caveat" }, text)));
  byId("made-by").textContent = `Made by Sunward ${report.sunward_version}.`;
}

function showEmissions() {
  byId("totals").append(
    tile("Emitted CO₂", mass.format(totals.carbon_g), totals.import_quality),
    tile("Energy used", energy.format(totals.energy_wh), totals.energy_quality),
    tile("From the grid", energy.format(totals.import_wh), totals.import_quality),
    totals.generation_wh > 0
      ? tile("Generated", energy.format(totals.generation_wh), totals.generation_quality)
      : "",
  );
  const allModelled = totals.import_quality === "modelled";
  if (allModelled) byId("by-site").append(badge("modelled"));
  /** @type {(title: string, key: string, format: Format, quality: string) => any} */
  const column = (title, key, format, quality) => ({
    title,
    cell: (row) => (row[key] ? labelled(format(row[key]), allModelled ? "" : row[quality]) : "–"),
  });
  const intensity = (row) => (row.import_wh ? fixed((1e3 * row.carbon_g) / row.import_wh) : "–");
  /** @type {(shown: unknown, one: any) => any} */
  const minor = (shown, one) => shown && { ...one, minor: true };
  byId("sites").append(
    tableWithTotal(report.sites, totals, [
      { title: "Site", cell: (row) => row.name },
      column("Energy used", "energy_wh", energy.format, "energy_quality"),
      minor(
        totals.generation_wh,
        column("Generated", "generation_wh", energy.format, "generation_quality"),
      ),
      minor(totals.export_wh, column("Exported", "export_wh", energy.format, "import_quality")),
      minor(totals.unmet_wh, column("Unmet", "unmet_wh", energy.format, "import_quality")),
      minor(true, column("From the grid", "import_wh", energy.format, "import_quality")),
      minor(true, { title: "g/kWh of import", cell: intensity }),
      minor(hasMoney, column("Money", "money", money, "import_quality")),
      column("CO₂", "carbon_g", mass.format, "import_quality"),
    ]),
  );
  const core_hours = sum(report.namespaces.map((row) => row.core_hours ?? 0));
  byId("namespaces").append(
    tableWithTotal(report.namespaces, { ...totals, core_hours }, [
      { title: "Namespace", cell: (row) => row.name },
      minor(true, {
        title: "Core-hours requested",
        cell: (row) => (row.core_hours === null ? "–" : fixed(row.core_hours, 1)),
      }),
      { title: "Energy used", cell: (row) => energy.format(row.energy_wh) },
      { title: "CO₂", cell: (row) => mass.format(row.carbon_g) },
      { title: "Share", cell: (row) => shareOf(row.carbon_g, totals.carbon_g) },
    ]),
  );
}

function drawTimeline() {
  const { bucket_s, idle_g_per_h, pods_g_per_h, other_g_per_h } = report.timeline;
  const into = byId("timeline");
  const run = { start: report.from, duration_s: report.duration_s };
  const time = timeline(run, bucket_s, into.clientWidth / 4);
  const series = [
    { name: "Other load", color: "var(--base)", values: other_g_per_h },
    { name: "Idle nodes", color: "var(--grid)", values: idle_g_per_h },
    { name: "Pods", color: "var(--series-0)", values: pods_g_per_h },
  ]
    .filter(({ name, values }) => name === "Pods" || values.some(Boolean))
    .map((one) => ({ ...one, shape: "above", values: time.means(one.values) }));
  drawChart(into, { title: "Emitted", time, series, units: UNITS.massRate });
  // So that it shrinks to a printed page.
  const picture = into.querySelector("svg");
  const size = ["width", "height"].map((name) => picture?.getAttribute(name));
  picture?.setAttribute("viewBox", `0 0 ${size.join(" ")}`);
}

/** @type {(saving: any) => string} */
function describeSaving(saving) {
  const pods = `${fixed(saving.free_pods)} of ${counted(saving.pods, "pod")}`;
  if (saving.kind === "potential") {
    return (
      `Sunward only watched. Had its policy ${saving.policy} placed ${pods}, the rest staying ` +
      "where they were, it would have saved this. None of it was saved in fact."
    );
  }
  const [least, most] = [saving.least_saved_carbon_g, saving.most_saved_carbon_g].map(mass.format);
  const jobs = saving.jobs_at_once
    ? `, with ${counted(saving.jobs_at_once, "job")} run at once and without a pause`
    : "";
  const awake = saving.sleeps ? ", and with every node left on" : "";
  return (
    `Against the stock scheduler placing ${pods} as they arrived${jobs}${awake}. It breaks ` +
    `ties at random, so this is the mean of ${saving.replays} replays, which give from ${least} ` +
    `to ${most}. Savings are not to be subtracted from the emissions above.`
  );
}

/** @type {(saving: any) => HTMLElement} */
function savingSection(saving) {
  const realised = saving.kind === "realised";
  const saved = realised ? "saved" : "to save";
  const columns = (title) => [
    { title, cell: (row) => row.name },
    { title: "Without Sunward", cell: (row) => mass.format(row.without_carbon_g), minor: true },
    { title: "With Sunward", cell: (row) => mass.format(row.with_carbon_g), minor: true },
    { title: `CO₂ ${saved}`, cell: (row) => mass.format(row.saved_carbon_g) },
  ];
  const bySaving = (rows) => rows.toSorted((a, b) => b.saved_carbon_g - a.saved_carbon_g);
  const rest = { name: "(idle, other)" };
  for (const key of ["without_carbon_g", "with_carbon_g", "saved_carbon_g"]) {
    rest[key] = saving[key] - sum(saving.namespaces.map((row) => row[key]));
  }
  /** @type {(title: string, rows: any[]) => HTMLElement} */
  const part = (title, rows) =>
    html(
      "div",
      {},
      html("h3", {}, `By ${title.toLowerCase()} `, badge(saving.quality)),
      tableWithTotal(rows, saving, columns(title)),
    );
  return html(
    "section",
    {},
    html("h2", {}, realised ? "Savings" : "What Sunward would have saved"),
    html("p", { class: "note" }, describeSaving(saving)),
    html(
      "div",
      { class: "tiles" },
      tile(`CO₂ ${saved}`, mass.format(saving.saved_carbon_g), saving.quality),
      tile("As a share", shareOf(saving.saved_carbon_g, saving.without_carbon_g), saving.quality),
      tile(`Grid energy ${saved}`, energy.format(saving.saved_import_wh), saving.quality),
      hasMoney ? tile(`Money ${saved}`, money(saving.saved_money), saving.quality) : "",
    ),
    html(
      "div",
      { class: "columns" },
      part("Site", bySaving(saving.sites)),
      part("Namespace", [...bySaving(saving.namespaces), rest]),
    ),
  );
}

function showSavings() {
  byId("savings").append(...savings.map(savingSection));
  if (savings.length) return;
  const none = report.confined_pods
    ? `None: in this period Sunward placed ${counted(report.confined_pods, "pod")}, but the ` +
      "comparison moves none that has a node selector, affinity rules or volumes."
    : "None: in this period Sunward placed no pod, watched none, and put no node to sleep.";
  const why = report.savings ? none : "They were not worked out for this report.";
  byId("savings").append(html("section", {}, html("h2", {}, "Savings"), html("p", {}, why)));
}

function showSources() {
  const everywhere = (row) => row.sites.length === report.sites.length && row.sites.length > 1;
  byId("sources").append(
    table(
      report.sources.toSorted((a, b) => a.quantity.localeCompare(b.quantity, "en")),
      [
        { title: "Quantity", cell: (row) => row.quantity },
        { title: "Sites", cell: (row) => (everywhere(row) ? "All" : row.sites.join(", ")) },
        { title: "Source", cell: (row) => row.source },
        { title: "It is", cell: (row) => badge(row.quality) },
      ],
    ),
  );
  const length = (gap) => gap.to_s - gap.from_s;
  const longest = report.gaps.toSorted((a, b) => length(b) - length(a)).slice(0, GAPS_SHOWN_MAX);
  const hidden = report.gaps.length - longest.length;
  byId("gaps").append(
    longest.length
      ? table(
          longest.toSorted((a, b) => a.from_s - b.from_s),
          [
            { title: "From (UTC)", cell: (gap) => momentOf(new Date(gap.from_s * 1000)) },
            { title: "For", cell: (gap) => duration(length(gap)) },
            { title: "What happened", cell: (gap) => GAP_MEANINGS[gap.reason] ?? gap.reason },
          ],
        )
      : html("p", {}, "None. The pods and each site's data were known throughout."),
    hidden ? html("p", { class: "note" }, `And ${counted(hidden, "shorter gap")}.`) : "",
  );
}

function showMethod() {
  byId("basis").textContent = `Carbon intensity is ${BASES[report.basis] ?? report.basis}.`;
  byId("step").textContent = duration(report.step_s);
  for (const part of document.querySelectorAll(".if-savings")) part.hidden = !savings.length;
  byId("if-shadow").hidden = !savings.some((saving) => saving.kind === "potential");
  if (!savings.length) return;
  byId("check").textContent =
    `As a check, the replay of what really happened emits ${mass.format(report.replayed_carbon_g)}, ` +
    `where ${mass.format(totals.carbon_g)} was booked. Replays read no meter.`;
}

showHeader();
showEmissions();
drawToFit(drawTimeline);
showInventory(report.inventory);
showSci(report.sci, report.inventory.by);
showSavings();
showDelays(report.delays);
showMeters(report);
showJobs(
  { start: report.from, duration_s: report.duration_s },
  report.jobs ? { recorded: report.jobs } : {},
);
showSources();
showMethod();
