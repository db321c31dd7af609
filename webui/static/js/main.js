// What every page does after signing in. Each module attaches itself to the markup that it serves.
import "./gate.js";
import "./arrows.js";
import "./completion.js";
import "./corrections.js";
import "./downloads.js";
import "./forms.js";
import "./keys.js";
import "./marks.js";
import "./progress.js";
import "./viewer.js";
