<template>
  <div class="explorer" v-if="c">
    <header>
      <h1>herdsim</h1>
      <div class="choice" role="group" aria-label="Model">
        <button v-for="model in c.models" :aria-pressed="String(c.model === model)"
          @click="ask('preset', c.presets.findIndex(one => one.model === model))"
        >{{ model }}</button>
      </div>
      <select aria-label="Preset" v-model="c.preset" @change="ask('preset', c.preset)">
        <option v-for="(one, index) in c.presets" v-if="one.model === c.model" :value="index"
        >{{ one.title }}</option>
      </select>
      <span class="gap"></span>
      <button class="main" v-if="c.analysable" @click="ask('analyse')">Analyse this run</button>
      <button @click="ask('download', 'scenario')">Save scenario</button>
      <button @click="ask('download', 'data')">Save data</button>
    </header>

    <aside>
      <template v-for="menu in c.menus">
        <h2>{{ menu.label }}</h2>
        <select :aria-label="menu.label" v-model="menu.value" @change="ask('set', menu.key, menu.value)">
          <option v-for="[value, text] in menu.options" :value="value">{{ text }}</option>
        </select>
        <p class="aside" v-for="[value, text] in menu.options" v-if="value === menu.value && text.length > 28">{{ text }}</p>
      </template>
      <template v-for="(s, index) in c.sliders">
        <h2 v-if="!index || s.group !== c.sliders[index - 1].group">{{ s.group }}</h2>
        <label :key="c.model + c.preset + s.key" :title="'The scenario key ' + s.key">
          <span>{{ s.label }}{{ s.restarts ? " ↺" : "" }}</span>
          <b>{{ +s.stops[s.at].toPrecision(3) }} <small>{{ s.unit }}</small></b>
          <input type="range" :name="s.key" min="0" :max="s.stops.length - 1" v-model.number="s.at"
            :aria-valuetext="s.stops[s.at] + ' ' + s.unit" @input="ask('set', s.key, s.stops[s.at])">
          <samp>{{ s.key }}</samp>
        </label>
      </template>
      <p class="aside">
        ↺ restarts the run. <span v-if="c.sliders.some(s => s.unit === 'u')">u is a unit of length.</span>
      </p>
    </aside>

    <nav>
      <button class="main play" :disabled="!!c.ended" @click="ask('play', !c.playing)"
      >{{ c.playing ? "Pause" : "Play" }}</button>
      <button :disabled="!!c.ended" @click="ask('step')">Step</button>
      <button @click="ask('reset')">Reset</button>
      <label>Seed
        <input class="seed" name="seed" inputmode="numeric" v-model="seed" @change="ask('seed', seed)">
      </label>
      <label>Speed
        <select name="speed" v-model="c.speed" @change="ask('speed', c.speed)">
          <option v-for="(text, index) in c.speeds" :value="index">{{ text }} a second</option>
        </select>
      </label>
      <template v-if="c.views.includes('view')">
        <div class="choice" role="group" aria-label="View">
          <button v-for="(text, view) in { truth: 'Truth', collars: 'Collars', both: 'Both' }"
            :aria-pressed="String(c.view === view)" @click="ask('view', view)">{{ text }}</button>
        </div>
        <label v-if="c.views.includes('leader')"><input type="checkbox" name="leader" v-model="c.leader" @change="ask('leader', c.leader)">
          Leader</label>
      </template>
      <span class="gap"></span>
      <b class="clock" ref="clock"></b>
    </nav>

    <div class="stage" ref="stage"></div>
    <p class="message" role="status" v-show="error || c.ended">{{ error || c.ended }}</p>
    <div class="plots">
      <figure ref="first"></figure>
      <figure ref="second"></figure>
      <figure ref="third"></figure>
    </div>
    <footer>
      <section><h2>What to notice</h2><p>{{ c.notice }}</p></section>
      <section><h2>What to try</h2><ul><li v-for="text in c.tries">{{ text }}</li></ul></section>
    </footer>
    <section class="analysis" v-show="analysing">
      <button @click="ask('dismiss')">Close</button>
      <div ref="analysis"></div>
    </section>
  </div>
</template>

<script>
module.exports = {
  data: () => ({ c: null, seed: "", error: "", analysing: false }),
  created() {
    // Commands wait here while a request is out, so there is never more than one.
    Object.assign(this, { queue: [], asked: 0, waiting: false, busy: false, controls: null });
  },
  mounted() {
    this.ask("open");
    this.loop();
  },
  destroyed() {
    cancelAnimationFrame(this.timer);
  },
  methods: {
    ask(name, ...values) {
      const last = this.queue[this.queue.length - 1];
      if (name === "set" && last && last[0] === name && last[1] === values[0]) this.queue.pop();
      this.queue.push([name, ...values]);
      this.error = "";
    },
    loop() {
      this.timer = requestAnimationFrame(this.loop);
      const seconds = (performance.now() - this.asked) / 1000;
      if (this.waiting) {
        if (seconds < 10) return;
        this.queue.unshift(["open"]); // The answer was lost, as when a laptop sleeps.
      }
      const gap = this.c && this.c.playing ? 0.028 : 0.25;
      if (!this.queue.length && !(this.busy && seconds > gap)) return;
      this.waiting = true;
      this.asked = performance.now();
      this.request([["tick", seconds], ...this.queue.splice(0)]);
    },
    async jupyter_answer({ controls, panels, busy, error, download }) {
      // Controls that the user has moved again since must not jump back.
      this.controls = controls || this.controls;
      if (this.controls && (!this.c || !this.queue.length)) {
        if (!this.c || this.c.seed !== this.controls.seed || error) this.seed = this.controls.seed;
        [this.c, this.controls] = [this.controls, null];
      }
      if (error) this.error = error;
      if ("analysis" in panels) this.analysing = !!panels.analysis;
      await this.$nextTick();
      for (const name in panels) this.$refs[name].innerHTML = panels[name];
      if (download) this.save(download);
      this.busy = busy;
      this.waiting = false;
    },
    save({ name, base64 }) {
      const link = document.createElement("a");
      link.href = URL.createObjectURL(new Blob([Uint8Array.from(atob(base64), c => c.charCodeAt(0))]));
      link.download = name;
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), 60000);
    },
  },
};
</script>
