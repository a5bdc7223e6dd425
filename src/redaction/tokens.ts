import { endOf, looksRandom, matchAt, type Rule, startsWord } from "./rule.ts";

const BODY = /[\w-]*/y;
const BASE64_BODY = /[\w+/=-]*/y;
const DOTTED_BODY = /[\w.=-]*/y;

/** A token with a prefix of `prefixes`, whose start matches the sticky `shape`, and that runs on while `body` matches. */
function token(prefixes: string, shape: RegExp, body: RegExp = BODY, isToken?: (start: string) => boolean): Rule {
  return {
    needles: prefixes.toLowerCase().split(/\s+/),
    find(text, start, afterPrefix) {
      const head = matchAt(shape, text, start)?.[0];
      if (!head || !startsWord(text, start) || isToken?.(head.slice(afterPrefix - start)) === false) return null;
      if (isInsideBase64(text, start, head)) return null;
      return { start, end: endOfBody(body, text, start + head.length) };
    },
  };
}

/** A dot at the end belongs to the sentence. */
function endOfBody(body: RegExp, text: string, from: number): number {
  let end = endOf(body, text, from);
  while (end > from && text[end - 1] === ".") end--;
  return end;
}

/** In an encoded image, any short prefix turns up by chance after a `+` or `/`. */
function isInsideBase64(text: string, start: number, head: string): boolean {
  return !/[_.-]/.test(head) && matchAt(/(?<=[A-Za-z0-9+/]{60})/y, text, start) !== null;
}

/** Prefixes that mean nothing else. */
const DISTINCT = `ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gldt- glrt- glptt- glcbt- glsoat- gloas- glagent- glimt- glft-
  sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1- sk_live_ sk_test_ rk_live_ rk_test_ whsec_ xoxa- xoxb- xoxc- xoxe- xoxo-
  xoxp- xoxr- xoxs- xapp-1- xapp-a- xwfp- dop_v1_ doo_v1_ dor_v1_ shpat_ shpss_ shpca_ shppa_ lin_api_ lin_oauth_ sb_secret_ figd_
  dckr_pat_ dckr_oat_ nvapi- gocspx- sq0atp- sq0csp- glsa_ sntryu_ pmak- nrak- pscale_tkn_ pscale_pw_ pscale_oauth_ xkeysib-
  lsv2_pt_ lsv2_sk_ pcsk_ tskey-auth- tskey-api- tskey-client- age-secret-key-1 ccipat_ bkua_ sgp_local_ hcaik_ pypi-age`;

/** Prefixes that also begin ordinary names, such as `npm_config_cache` and `sk-learn`. */
const AMBIGUOUS = `sk- sk_ npm_ hf_ api_org_ gsk_ xai- pplx- r8_ ntn_ secret_ sbp_ tvly- key- re_ pul- rnd_ fw_ csk- nfp_ vcp_ vck_
  phx_ sgp_ rubygems_ clojars_ pat-na1- pat-eu1- hvs. hvb. dp.pt. dp.st. cfut_ cfat_ napi_ xau_ cio_ jina_ esecret_`;

export function tokenRules(): Rule[] {
  return [
    token(DISTINCT, /[\w-]{20,64}/y, BODY, (body) => body.length >= 8 && !/^[a-z]+([_-][a-z]+)+$/.test(body)),
    token(
      AMBIGUOUS,
      /(?=.{0,40}?[A-Za-z0-9]{8})[a-z][\w.-]{2,7}[\w-]{16,100}/y,
      BODY,
      (body) => /^(?:[A-Za-z0-9]{32}|(?=[A-Za-z]*\d)[A-Za-z0-9]{20})/.test(body) || looksRandom(body),
    ),
    token("sntrys_ ops_ey glc_ey xoxd- fm2_ atatt3 atctt3", /[\w+/=-]{40}/y, BASE64_BODY),
    token("akia asia abia acca", /(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])/y, /(?:)/y),
    token("aiza", /AIza[\w-]{30}/y),
    token("ltai", /LTAI[A-Za-z0-9]{12,26}\b/y),
    token("dapi", /dapi[a-f0-9]{32}/y),
    token([..."0123456789abcdef"].map((digit) => `sk${digit}`).join(" "), /SK[a-f0-9]{32}\b/y),
    token("ya29.", /ya29\.[\w.-]{20}/y, DOTTED_BODY),
    token("1//0", /1\/\/0[\w-]{40}/y),
    token("sg.", /SG\.[\w-]{16,128}\.[\w-]{16}/y),
    token("hooks.slack.com/", /[\w.]{15}\/(?:services|workflows|triggers)\/[\w/]{20}/y, /[\w/]*/y),
    token("api/webhooks/", /api\/webhooks\/\d{10,24}\/[\w-]{30}/y),
    jwt(),
    telegramBot(),
    mailchimp(),
    bearer(),
    basic(),
  ];
}

/** A header, a dot and more. The header is read only up to the next word that could start one. */
function jwt(): Rule {
  return {
    needles: ["eyj"],
    find(text, start) {
      if (!startsWord(text, start)) return null;
      const headEnd = endOf(/eyJ(?:[A-Za-z0-9]|[_-](?!eyJ)){7,8192}={0,2}\.[\w.-]{8}/y, text, start);
      return headEnd > start ? { start, end: endOfBody(DOTTED_BODY, text, headEnd) } : null;
    },
  };
}

function telegramBot(): Rule {
  return {
    needles: [":aa"],
    find(text, start) {
      const end = endOf(/(?<=\d{8}):AA[\w-]{32,34}(?![\w-])/y, text, start);
      return end > start ? { start: start + 1, end } : null;
    },
  };
}

function mailchimp(): Rule {
  return {
    needles: ["-us"],
    find(text, suffix) {
      const end = endOf(/(?<=[a-f0-9]{32})-us\d{1,2}(?![\w-])/y, text, suffix);
      return end > suffix && startsWord(text, suffix - 32) ? { start: suffix - 32, end } : null;
    },
  };
}

function bearer(): Rule {
  return {
    needles: ["bearer "],
    find(text, _start, start) {
      const head = matchAt(/[\w.~+/-]{16,64}/y, text, start)?.[0];
      return head && /\d/.test(head) ? { start, end: endOf(/[\w.~+/=|-]*/y, text, start) } : null;
    },
  };
}

/** Away from a header's name, only decoding tells credentials from the next word of a sentence. */
function basic(): Rule {
  return {
    needles: ["basic "],
    find(text, _start, start) {
      const head = matchAt(/[A-Za-z0-9+/]{12,200}/y, text, start)?.[0];
      const isCredentials = head && /^[ -~]+:[ -~]+$/.test(Buffer.from(head, "base64").toString("latin1"));
      return isCredentials ? { start, end: endOf(BASE64_BODY, text, start) } : null;
    },
  };
}
