import { find, ignoreSecondClicks, passFocusOn } from "./elements.js";
import { startMap } from "./map.js";
import { startRewriting } from "./rewrite.js";
import { call } from "./server.js";
import { startWalking } from "./walk.js";
import { startWriting } from "./write.js";

function start(model) {
  ignoreSecondClicks();
  passFocusOn();
  const plot = model.maps ? startMap(model) : () => {};
  if (model.rewrites) startRewriting(model, plot);
  if (model.writes) startWriting(model, plot);
  if (model.vectors) startWalking(model, plot);
}

Promise.all([call("styles"), call("page/abilities")]).then(
  ([styles, abilities]) => start({ ...styles, ...abilities }),
  (error) => (find("#no-start").textContent = `${error.message} Reload the page to try again.`),
);
