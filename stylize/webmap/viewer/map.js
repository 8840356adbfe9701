// Shows a GeoToon web map, with a curtain between the cartoon and the original.
"use strict";

const FIRST_SHARE = 0.66;
const KEY_STEPS = { ArrowLeft: -0.05, ArrowRight: 0.05, ArrowDown: -0.05, ArrowUp: 0.05, Home: -1, End: 1 };

const settings = JSON.parse(document.getElementById("map").dataset.settings);
const bounds = L.latLngBounds(settings.bounds);
const map = L.map("map", {
  minZoom: settings.minZoom,
  maxZoom: settings.maxZoom,
  attributionControl: false,
  zoomControl: false,
});
L.control.zoom({ position: "topright" }).addTo(map);
L.control.scale({ imperial: false }).addTo(map);

// Each layer has a pane of its own, which the curtain clips.
function addTiles(name) {
  const pane = map.createPane(name);
  L.tileLayer(settings[name], { pane: name, bounds, maxZoom: settings.maxZoom }).addTo(map);
  return pane;
}

// The address ends in #zoom/latitude/longitude, so that a view can be shared.
function showAddress() {
  const [zoom, latitude, longitude] = location.hash.slice(1).split("/").map(parseFloat);
  if ([zoom, latitude, longitude].every(Number.isFinite)) {
    map.setView([latitude, longitude], zoom, { animate: false });
  } else {
    // The window is filled, unless that would hide most of the map.
    const zoom = Math.min(map.getBoundsZoom(bounds, true), map.getBoundsZoom(bounds) + 1);
    map.setView(bounds.getCenter(), zoom, { animate: false });
  }
}

function keepAddress() {
  const { lat, lng } = map.getCenter();
  history.replaceState(null, "", `#${map.getZoom()}/${lat.toFixed(7)}/${lng.toFixed(7)}`);
}

function addCurtain(left, right) {
  const curtain = document.getElementById("curtain");
  const handle = document.getElementById("handle");
  let share;

  function clip() {
    const size = map.getSize();
    const { x, y } = map.containerPointToLayerPoint([0, 0]);
    const border = x + Math.round(share * size.x);
    const between = (from, to) => `rect(${y}px, ${to}px, ${y + size.y}px, ${from}px)`;
    left.style.clip = between(x, border);
    right.style.clip = between(border, x + size.x);
  }

  function moveTo(wanted) {
    share = Math.min(Math.max(wanted, 0), 1);
    curtain.style.left = `${100 * share}%`;
    handle.setAttribute("aria-valuenow", Math.round(100 * share));
    clip();
  }

  handle.addEventListener("pointerdown", (event) => handle.setPointerCapture(event.pointerId));
  handle.addEventListener("pointermove", (event) => {
    if (handle.hasPointerCapture(event.pointerId)) moveTo(event.clientX / map.getSize().x);
  });
  handle.addEventListener("keydown", (event) => {
    if (event.key in KEY_STEPS) moveTo(share + KEY_STEPS[event.key]);
  });
  map.on("move resize viewreset", clip);
  curtain.hidden = false;
  moveTo(FIRST_SHARE);
}

showAddress();
map.on("moveend", keepAddress);
window.addEventListener("hashchange", showAddress);
const cartoon = addTiles("cartoon");
if (settings.original) addCurtain(cartoon, addTiles("original"));
