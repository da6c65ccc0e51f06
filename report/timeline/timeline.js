// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
'use strict';
const lanes = document.getElementById('lanes');
const axis = document.querySelector('.axis .track');
const selection = document.getElementById('selection');
const rows = document.querySelectorAll('#events tbody tr');
const dial = document.querySelector('.axis').dataset;
const changes = JSON.parse(dial.changes);
const pair = text => text.split(' ').map(Number);
const whole = pair(lanes.dataset.whole);
const DAY = 86400;
const CLOCK_STEPS = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
let view, dragStart = null;
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find(n => n * power >= least * 0.9999);
}
function stepFor(least) {
  if (!dial.midnight || least <= 10)
    return roundStep(least);
  return CLOCK_STEPS.find(step => step >= least) ?? DAY * Math.max(1, roundStep(least / DAY));
}
function label(seconds, step) {
  const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  if (!dial.midnight)
    return seconds.toFixed(digits) + ' s';
  const [wholeSeconds, fraction] = seconds.toFixed(digits).split('.');
  const iso = new Date((+dial.midnight + +wholeSeconds) * 1000).toISOString();
  if (step >= DAY)
    return iso.slice(0, 10);
  return ('days' in dial && step >= 1 ? iso.slice(5, 10) + ' ' : '') +
    iso.slice(11, step >= 60 ? 16 : 19) + (fraction ? '.' + fraction : '');
}
function drawAxis(from, span) {
  const step = stepFor(span / Math.min(10, Math.max(2, axis.clientWidth / 100)));
  let previous = -Infinity;
  axis.replaceChildren();
  changes.forEach(([since, lead], i) => {
    const first = +dial.first + lead;
    const start = Math.max(from, since, -first);
    const end = Math.min(from + span, changes[i + 1]?.[0] ?? Infinity);
    for (let n = Math.ceil((first + start) / step - 1e-9); n * step < first + end - step * 1e-9; n++) {
      const at = n * step - first;
      if (at - previous < 0.7 * step)
        continue;
      const tick = axis.appendChild(document.createElement('span'));
      tick.style.setProperty('--t', previous = at);
      tick.textContent = label(n * step, step);
    }
  });
}
function zoom(from, span) {
  let shown = 0;
  view = [from, span];
  lanes.style.setProperty('--from', from);
  lanes.style.setProperty('--span', span);
  drawAxis(from, span);
  for (const row of rows) {
    row.hidden = +row.dataset.t < from || +row.dataset.t > from + span;
    shown += !row.hidden;
  }
  document.getElementById('shown').textContent =
    shown < rows.length ? `Showing ${shown} of ${rows.length} events.` : '';
}
function secondsAt(x) {
  const box = axis.getBoundingClientRect();
  return view[0] + view[1] * Math.min(1, Math.max(0, (x - box.left) / box.width));
}
lanes.addEventListener('mousedown', event => {
  if (event.target.closest('.track'))
    dragStart = event.clientX;
});
lanes.addEventListener('dragstart', event => event.preventDefault());
lanes.addEventListener('dblclick', () => zoom(...whole));
addEventListener('mousemove', event => {
  if (dragStart === null)
    return;
  const box = lanes.getBoundingClientRect();
  selection.style.cssText = `top: ${box.top}px; height: ${box.height}px;` +
    `left: ${Math.min(dragStart, event.clientX)}px;` +
    `width: ${Math.abs(dragStart - event.clientX)}px`;
});
addEventListener('mouseup', event => {
  if (dragStart !== null && Math.abs(dragStart - event.clientX) > 4) {
    const ends = [dragStart, event.clientX].map(secondsAt);
    zoom(Math.min(...ends), Math.max(1e-6, Math.abs(ends[0] - ends[1])));
  }
  dragStart = null;
  selection.style.cssText = '';
});
for (const button of document.querySelectorAll('[data-zoom]'))
  button.addEventListener('click', () => {
    zoom(...pair(button.dataset.zoom));
    lanes.scrollIntoView({block: 'nearest'});
  });
zoom(...['--from', '--span'].map(name => +lanes.style.getPropertyValue(name)));
