// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
'use strict';
const lanes = document.getElementById('lanes');
const axis = document.querySelector('.axis .track');
const selection = document.getElementById('selection');
const rows = document.querySelectorAll('tbody tr');
const whole = ['--from', '--span'].map(name => +lanes.style.getPropertyValue(name));
let view = whole, dragStart = null;
function drawAxis(from, span) {
  const power = 10 ** Math.floor(Math.log10(span / 10));
  const step = power * [1, 2, 5, 10].find(n => span / (n * power) <= 10.001);
  const digits = Math.max(0, -Math.floor(Math.log10(step)));
  axis.replaceChildren();
  for (let n = Math.max(0, Math.ceil(from / step)); n * step < from + span; n++) {
    const tick = axis.appendChild(document.createElement('span'));
    tick.style.setProperty('--t', n * step);
    tick.textContent = (n * step).toFixed(digits) + ' s';
  }
}
function zoom(from, span) {
  view = [from, span];
  lanes.style.setProperty('--from', from);
  lanes.style.setProperty('--span', span);
  drawAxis(from, span);
  for (const row of rows)
    row.hidden = +row.dataset.t < from || +row.dataset.t > from + span;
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
drawAxis(...whole);
