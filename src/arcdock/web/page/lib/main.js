// Wires the views to their addresses, and starts the page.

import { watchHealth } from "../parts/health.js";
import { actionsView } from "../views/actions.js";
import { arcView } from "../views/arc.js";
import { arcsView } from "../views/arcs.js";
import { certificatesView } from "../views/certificates.js";
import { checkView } from "../views/check.js";
import { correctionsView } from "../views/corrections.js";
import { harvestView } from "../views/harvest.js";
import { harvestsView } from "../views/harvests.js";
import { overviewView } from "../views/overview.js";
import { rdiView } from "../views/rdi.js";
import { rejectionsView } from "../views/rejections.js";
import { start } from "./router.js";

document.getElementById("skip").onclick = () => document.querySelector("main").focus();
watchHealth();
start({
  "": overviewView,
  "rdis/*": rdiView,
  harvests: harvestsView,
  "harvests/*": harvestView,
  arcs: arcsView,
  "arcs/*": arcView,
  rejections: rejectionsView,
  corrections: correctionsView,
  check: checkView,
  actions: actionsView,
  certificates: certificatesView,
});
