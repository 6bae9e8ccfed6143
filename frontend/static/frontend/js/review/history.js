import { handleActions } from "../actions.js";
import { redraw } from "../redraw.js";

handleActions(redraw, redraw);
