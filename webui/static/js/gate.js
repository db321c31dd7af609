// What every page does, also before signing in.
import "./passwords.js";
import "./presses.js";
