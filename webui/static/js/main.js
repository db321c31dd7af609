// What every page does. Each module attaches itself to the markup that it serves.
import "./arrows.js";
import "./completion.js";
import "./corrections.js";
import "./forms.js";
import "./keys.js";
import "./marks.js";
import "./progress.js";
import "./sharing.js";
import "./viewer.js";
