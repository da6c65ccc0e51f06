// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// What dashboards would show: each panel's query results, put through Grafana's own
// transformations, overrides and units. Only the Prometheus data source is imitated.
//
//   render.js API VIEW...      where a VIEW is NAME,DASHBOARD,TIME[,NODE]
//
// It prints a JSON line for each panel, with `stat`, `rows` or `series`. A value is {text, color}.
'use strict';
const fs = require('fs');
const { JSDOM } = require('jsdom');

const { window } = new JSDOM('', { url: 'http://localhost/' });
Object.assign(globalThis, { window, document: window.document, localStorage: window.localStorage });
globalThis.navigator ??= window.navigator;
const grafana = require('grafana-bundle'); // @grafana/data, as panels.sh prepares it

const [api, ...views] = process.argv.slice(2);
const theme = grafana.createTheme();
const seconds = grafana.rangeUtil.intervalToSeconds;
const SCRAPE_SECONDS = 15; // as in dashboards/provisioning/datasources
const PANEL_PIXELS = 1000;

// Grafana's application fills these two registries when it starts.
grafana.standardTransformersRegistry.setInit(() =>
  [...new Set(Object.values(grafana.standardTransformers))].map((transformer) => ({
    id: transformer.id,
    name: transformer.id,
    transformation: () => transformer,
  })));
grafana.standardFieldConfigEditorRegistry.setInit(() =>
  ['unit', 'decimals', 'min', 'max', 'noValue', 'color', 'thresholds', 'mappings', 'links', 'custom.cellOptions']
    .map((id) => ({
      id,
      name: id,
      path: id.replace('custom.', ''),
      isCustom: id.startsWith('custom.'),
      process: (value) => structuredClone(value),
      shouldApply: (field) => field.type !== 'time',
    })));

async function ask(path, parameters) {
  const answer = await (await fetch(`${api}/${path}`, { method: 'POST', body: new URLSearchParams(parameters) })).json();

  if (answer.status !== 'success') throw new Error(`${parameters.query}: ${answer.error}`);
  return answer.data;
}

// As Grafana does, where "All" is the variable's allValue, or else all its values.
async function variablesOf(dashboard, view) {
  const values = {};

  for (const variable of dashboard.templating.list.filter(({ type }) => type === 'query')) {
    const [, selector, label] = variable.query.match(/^label_values\((.*), (\w+)\)$/);
    const series = await ask('series', { 'match[]': interpolate(selector, values), start: view.from, end: view.to });
    const choices = [...new Set(series.map((labels) => labels[label]))].sort();

    if (series.length === 0 && view.node) throw new Error(`${variable.query} offers nothing`);
    values[variable.name] = (variable.name === 'node' && view.node) ||
      (variable.includeAll ? variable.allValue ?? `(${choices.join('|')})` : choices[0] ?? '');
  }
  return values;
}

function interpolate(text, values) {
  return text.replace(/\$([a-z_]+)/g, (_, name) => {
    if (!(name in values)) throw new Error(`no variable ${name} for ${text}`);
    return values[name];
  });
}

function tableFrame(result, refId, valueName) {
  const labels = [...new Set(result.flatMap(({ metric }) => Object.keys(metric)))].sort();
  const fields = [
    { name: 'Time', type: 'time', values: result.map(({ value }) => value[0] * 1000) },
    ...labels.map((name) => ({ name, type: 'string', values: result.map(({ metric }) => metric[name] ?? '') })),
    { name: valueName, type: 'number', values: result.map(({ value }) => Number(value[1])) },
  ];

  return grafana.createDataFrame({ refId, fields: result.length ? fields : [] });
}

function seriesFrame({ metric, value, values = [value] }, { refId, legendFormat }) {
  const displayNameFromDS = legendFormat?.replace(/{{(\w+)}}/g, (_, label) => metric[label] ?? `<no ${label}>`);

  return grafana.createDataFrame({ refId, fields: [
    { name: 'Time', type: 'time', values: values.map(([time]) => time * 1000) },
    { name: 'Value', type: 'number', labels: metric, config: { displayNameFromDS }, values: values.map(([, n]) => Number(n)) },
  ] });
}

async function framesOf(panel, target, view) {
  const range = view.to - view.from;
  const step = Math.max(panel.interval ? seconds(panel.interval) : SCRAPE_SECONDS,
    Math.ceil(range / (panel.maxDataPoints ?? PANEL_PIXELS)));
  const query = interpolate(target.expr, {
    ...view.variables,
    __range: `${range}s`,
    __rate_interval: `${Math.max(step + SCRAPE_SECONDS, 4 * SCRAPE_SECONDS)}s`,
  });
  const { result } = target.instant ? await ask('query', { query, time: view.to }) :
    await ask('query_range', { query, start: view.to - step * Math.floor(range / step), end: view.to, step });

  if (target.format !== 'table') return result.map((series) => seriesFrame(series, target));
  return [tableFrame(result, target.refId, panel.targets.length > 1 ? `Value #${target.refId}` : 'Value')];
}

const colorNames = new Map(['green', 'red', 'orange', 'purple', 'text']
  .map((name) => [grafana.colorManipulator.asHexString(theme.visualization.getColorByName(name)).toLowerCase(), name]));

function shown(display) {
  const color = display.color && grafana.colorManipulator.asHexString(theme.visualization.getColorByName(display.color));

  return { text: grafana.formattedValueToString(display), color: colorNames.get(color?.toLowerCase()) };
}

const isNumber = (value) => typeof value === 'number' && !Number.isNaN(value);

function asStat(panel, data) {
  const [{ display }] = grafana.getFieldDisplayValues({
    data, theme, fieldConfig: panel.fieldConfig, reduceOptions: panel.options.reduceOptions, replaceVariables: (text) => text,
  });

  return { stat: shown(display) };
}

function asTable(panel, data) {
  const frames = data.filter((frame) => frame.length);
  const [frame = { length: 0 }] = frames;

  if (frames.length > 1) throw new Error(`${panel.title} would show only one of ${frames.length} tables`);
  return { rows: Array.from({ length: frame.length }, (_, row) => Object.fromEntries(frame.fields.map((field) =>
    [grafana.getFieldDisplayName(field, frame, data), shown(field.display(field.values[row]))]))) };
}

function asSeries(_, data) {
  return { series: data.map((frame) => {
    const [times, field] = frame.fields;
    const points = field.values.map((value, i) => ({ time: times.values[i] / 1000, value, ...shown(field.display(value)) }));

    return { name: grafana.getFieldDisplayName(field, frame, data), points: points.filter(({ value }) => isNumber(value)) };
  }) };
}

async function render(panel, view) {
  const answers = await Promise.all(panel.targets.map((target) => framesOf(panel, target, view)));
  const transformations = panel.transformations ?? [];

  // Grafana passes over a name that it does not know.
  transformations.forEach(({ id }) => grafana.standardTransformersRegistry.get(id));
  panel.fieldConfig.overrides.flatMap(({ properties }) => properties)
    .forEach(({ id }) => grafana.standardFieldConfigEditorRegistry.get(id));

  const data = grafana.applyFieldOverrides({
    data: await grafana.lastValueFrom(grafana.transformDataFrame(transformations, answers.flat())),
    fieldConfig: panel.fieldConfig, theme, replaceVariables: (text) => text,
  });
  const hasData = (frames) => frames.some(({ fields }) => fields.some(({ type, values }) => type === 'number' && values.some(isNumber)));

  return {
    has_data: hasData(data),
    empty_queries: panel.targets.filter((_, i) => !hasData(answers[i])).map(({ refId }) => refId),
    ...({ stat: asStat, table: asTable }[panel.type] ?? asSeries)(panel, data),
  };
}

async function renderView(text) {
  const [name, file, time, node] = text.split(',');
  // Grafana reads a first threshold of null as minus infinity.
  const dashboard = JSON.parse(fs.readFileSync(`dashboards/${file}.json`), (key, value) => key === 'value' && value === null ? -Infinity : value);
  const view = { node, to: Number(time), from: time - seconds(dashboard.time.from.replace('now-', '')) };
  const marks = dashboard.annotations.list.map(({ name: title, expr, step }) =>
    ({ type: 'annotation', title, interval: step, maxDataPoints: 11000, targets: [{ refId: 'A', expr }], fieldConfig: { defaults: {}, overrides: [] } }));
  let row = '';

  view.variables = await variablesOf(dashboard, view);
  for (const panel of [...marks, ...dashboard.panels.flatMap((outer) => [outer, ...outer.panels ?? []])]) {
    if (panel.type === 'row') row = panel.title;
    else console.log(JSON.stringify({ view: name, row, type: panel.type, title: panel.title, ...await render(panel, view) }));
  }
}

(async () => {
  for (const view of views) await renderView(view);
})();
