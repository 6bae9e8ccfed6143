import { handleActions } from "../actions.js";
import { redraw } from "./desk.js";

handleActions(redraw);
