// Draws each chart from the JSON that follows it, in the page's own colours.

function drawCharts() {
  const style = getComputedStyle(document.body);
  const colour = (name) => style.getPropertyValue(name).trim();
  const touch = matchMedia("(pointer: coarse)").matches; // a finger scrolls the page, not the chart
  const axis = (own) => ({ automargin: true, gridcolor: colour("--line"), zeroline: false, fixedrange: touch, ...own });
  for (const chart of document.querySelectorAll(".chart")) {
    const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
    const height = layout.height ?? 300;
    chart.style.height = `${height}px`;
    const themed = {
      ...layout,
      height: undefined,
      margin: { l: 10, r: 10, t: 10, b: 10 },
      font: { family: style.fontFamily, size: 12, color: colour("--faint") },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" },
      dragmode: touch ? false : "zoom",
      xaxis: axis(layout.xaxis),
      yaxis: axis(layout.yaxis),
    };
    Plotly.react(chart, data, themed, { displayModeBar: false, responsive: true });
  }
}

drawCharts();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
