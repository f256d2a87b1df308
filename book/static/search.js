// Ranks PAGES, from builder/search.py, by how much each is about the query.
(() => {
  const MATHS = "\x01";
  const WORD = /[\p{L}\p{N}_]+(?:-[\p{L}\p{N}_]+)*/gu;
  const stemmer = new Stemmer();
  const stems = new Map();

  function stem(word) {
    const british = word.toLowerCase().replace(/iz(?=[aei])/, "is");
    if (!stems.has(british)) stems.set(british, stemmer.stemWord(british));
    return stems.get(british);
  }

  // "multi-blank" is also found as "multiblank".
  function terms(text) {
    return (text.match(WORD) ?? []).flatMap((word) =>
      (word.includes("-") ? [...word.split("-"), word.replaceAll("-", "")] : [word]).map(stem));
  }

  const query = new URLSearchParams(location.search).get("q") ?? "";
  const words = query.split(/[^\p{L}\p{N}_]+/u).filter(Boolean);
  const telling = words.filter((word) => !stopwords.has(word.toLowerCase()));
  const wanted = [...new Set((telling.length ? telling : words).map(stem))];

  const isWanted = (term) => wanted.includes(term);
  const share = (text) => new Set(terms(text).filter(isWanted)).size / wanted.length;
  const isWhole = (text) => share(text) === 1;
  const best = (items, score) => items.reduce((a, b) => (score(b) > score(a) ? b : a), items[0]);

  // A heading counts for more when it says little else.
  function headingScore(text) {
    const all = terms(text.replace(/^\d+\./, "")).filter((term) => !stopwords.has(term));
    return isWhole(text) ? 1 + wanted.length / Math.max(all.length, wanted.length) : 0;
  }

  function sectionScore({ title, prose, code }) {
    const heading = headingScore(title) * (title.startsWith("Exercise") ? 1 : 4);
    const sentences = prose.reduce((sum, sentence) => sum + share(sentence) ** 4, 0);
    return heading + sentences + code.filter(isWhole).length / 10;
  }

  function result({ address, subjects, sections }) {
    const { title } = sections[0];
    const text = sections.flatMap((section) => [section.title, section.prose, section.code]).flat();
    if (!isWhole(`${subjects} ${text.join(" ")}`)) return [];
    const scores = new Map(sections.map((section) => [section, sectionScore(section)]));
    const mentions = [...scores.values()].reduce((a, b) => a + b);
    // "TDT loss" names the chapter on TDT.
    const named = Math.max(
      ...[title, ...subjects.split(",")].map((name) => headingScore(name)),
      Number(isWhole(`${title} ${subjects} loss`) && share(`${title} ${subjects}`) > 0),
    );
    const isChapter = address.startsWith("chapters/");
    const isEntry = address.startsWith("api/") && /_|[a-z]Loss|[A-Z]Loss/.test(query)
      && sections.some((section) => section.title === query.trim());
    const score = (10 * named + Math.log1p(mentions)) * (isChapter ? 2 : 1) + 100 * isEntry;
    const isIntroduced = named && !isEntry && sections[0].prose.some(isWhole);
    const section = isIntroduced ? sections[0] : best(sections, (one) => scores.get(one));
    return [{ address, title, section, score, isTop: section === sections[0] }];
  }

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  // The text with its maths typeset and the query's words marked.
  function shown(text) {
    return text.split(MATHS).flatMap((part, index) => {
      if (index % 2) {
        const maths = element("span", { className: "math" });
        katex.render(part, maths, { throwOnError: false, strict: false });
        return [maths];
      }
      return part.split(new RegExp(`(${WORD.source})`, "u")).map((piece) =>
        (terms(piece).some(isWanted) ? element("mark", {}, piece) : piece));
    });
  }

  function excerpt({ prose, code }) {
    const line = code.find(isWhole);
    if (line && !prose.some(share)) return [element("code", {}, ...shown(line))];
    const start = Math.max(prose.indexOf(best(prose, share)), 0);
    const text = prose.slice(start, start + (prose[start]?.length < 120 ? 2 : 1)).join(" ");
    return shown(/[^.?!]$/.test(text) ? `${text} …` : text); // an equation may come next
  }

  function item({ address, title, section, isTop }) {
    const link = isTop
      ? element("a", { href: address }, title)
      : element("a", { href: `${address}#${section.anchor}` }, `${title} › `, ...shown(section.title));
    return element("li", {}, link, element("p", {}, ...excerpt(section)));
  }

  for (const input of document.querySelectorAll("input[name=q]")) input.value = query;
  if (!wanted.length) return;
  const results = PAGES.flatMap(result).sort((a, b) => b.score - a.score);
  document.querySelector("#search-results ol").append(...results.map(item));
  document.querySelector("#search-results [role=status]").textContent = results.length
    ? `${results.length} ${results.length > 1 ? "pages" : "page"}, the closest first.`
    : "No page has all of those words.";
})();
