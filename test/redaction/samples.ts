// Every secret here is made up, and put together at run time so that no scanner takes this file for a leak.
const ALNUM = "aB3dE5gH7jK9mN2pQ4sT6vW8yZ1cF0iLoRuX";

export const noise = (length, alphabet = ALNUM) =>
  Array.from({ length }, (_, index) => alphabet[(index * 7 + length + Math.floor(index / 36)) % alphabet.length]).join(
    "",
  );
const hex = (length) => noise(length, "0a1b2c3d4e5f6789");
const upper = (length) => noise(length, "ABCDEFGHJKLMNPQRSTUVWXYZ234567");
const base64url = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

export const TOKENS = [
  ...["ghp", "gho", "ghu", "ghs", "ghr", "npm"].map((prefix) => `${prefix}_${noise(36)}`),
  ["github", "pat", noise(22), noise(59)].join("_"),
  ["glpat", noise(20)].join("-"),
  ["sk", "ant", "api03", `${noise(40)}_${noise(52)}AA`].join("-"),
  ["sk", "proj", `${noise(74)}T3Blbk${"FJ"}${noise(74)}`].join("-"),
  ["sk", `${noise(20)}T3Blbk${"FJ"}${noise(20)}`].join("-"),
  ["sk", hex(32)].join("-"),
  ["sk", "live", noise(24)].join("_"),
  ["whsec", noise(32)].join("_"),
  ["xoxb", "123456789012", "1234567890123", noise(24)].join("-"),
  ["xapp", "1", "A0123456789", "1234567890123", hex(64)].join("-"),
  `https://hooks.${"slack"}.com/services/T${upper(8)}/B${upper(8)}/${noise(24)}`.slice(8),
  `AK${"IA"}${upper(16)}`,
  `AS${"IA"}${upper(16)}`,
  `AI${"za"}${noise(35)}`,
  ["ya29", noise(60)].join("."),
  ["SG", noise(22), noise(43)].join("."),
  ["shpat", hex(32)].join("_"),
  ["lin", "api", noise(40)].join("_"),
  ["hf", noise(34, "abcdEFGHijkLMNop")].join("_"),
  ["gsk", noise(52)].join("_"),
  ["xai", noise(80)].join("-"),
  ["dop", "v1", hex(64)].join("_"),
  ["pypi", `AgEIcHlwaS5vcmc${noise(60)}`].join("-"),
  ["hvs", noise(90)].join("."),
  ["key", hex(32)].join("-"),
  ["ops", Buffer.from(JSON.stringify({ secretKey: noise(90), email: "a@example.com" })).toString("base64")].join("_"),
  `SK${hex(32)}`,
  `${hex(32)}-us12`,
  `da${"pi"}${hex(32)}`,
  [base64url({ alg: "HS256" }), base64url({ sub: "1234567890" }), noise(43)].join("."),
];

export const KEY_LINES = [`MIIEow${noise(58)}`, `${noise(30)}+/${noise(32)}`, noise(64), `${noise(9)}==`];
export const marker = (edge, label = "RSA ") => `-----${edge} ${label}PRIVATE ${"KEY"}-----`;
export const pem = (label, lines = KEY_LINES) => [marker("BEGIN", label), ...lines, marker("END", label)].join("\n");

/** Places where § is a secret whatever it looks like. */
export const PLACES = String.raw`
postgres://app:§@db.internal:5432/app
redis://:§@cache:6379
mongodb+srv://app:§@cluster0.example.net/?retryWrites=true
smtp://me@example.com:§@mail.example.com
git clone https://x-access-token:§@example.com/a/b.git
DB_PASSWORD=§
app:§@tcp(db:3306)/app
jdbc:oracle:thin:app/§@db:1521:x
**Password:** §
curl -b 'sid=§' example.com
export PGPASSWORD='§' && psql
MYSQL_PWD=§ mysql
SMTP_PASS="§"
AWS_SECRET_ACCESS_KEY=§
aws_secret_access_key = §
SECRET_KEY_BASE=§
GITHUB_TOKEN=§
ENV API_KEY §
password: §
  POSTGRES_PASSWORD: §
client_secret: "§"
password: !!str §
password: &shared §
os.getenv("DB_PASSWORD", "§")
const key = process.env.API_KEY ?? "§";
os.environ.get("DB_PASSWORD") or "§"
spring.datasource.password=§
password = §
//registry.example.com/:_authToken=§
{"password":"§"}
{ "apiKey" : "§", "other": 1 }
{"secrets":{"password":{"value":"§"}}}
[{"name":"DB_PASSWORD","value":"§"}]
["login","--password","§"]
{'password': '§'}
'password' => '§',
const apiKey: string = "§";
password := "§"
os.environ["API_KEY"] = "§"
define('DB_PASSWORD', '§');
connect(host="db", password="§")
curl -d "{\"password\":\"§\"}" example.com
Output: {"body":"{\"client_secret\":\"§\"}"}
<password>§</password>
<add key="ApiKey" value="§" />
Server=db;User Id=sa;Password=§;Encrypt=true
https://example.com/cb?state=1&access_token=§&x=1
login --password § --verbose
login --api-key=§
aws configure set aws_secret_access_key §
curl -s -u admin:§ https://example.com
mysql -u root -p§ shop
sshpass -p '§' ssh host
docker login -u me -p § example.com
redis-cli -h cache -a § ping
CREATE USER app WITH PASSWORD '§';
CREATE USER app IDENTIFIED BY '§';
machine example.com login me password §
Authorization: Bearer §
curl -H 'authorization: Basic §' example.com
Proxy-Authorization: Digest username="me", response="§"
{"headers":{"Authorization":"token §"}}
X-Api-Key: §
Cookie: theme=dark; sid=§
Set-Cookie: sid=§; Path=/; HttpOnly
{"set-cookie":["a=1","sid=§"]}`
  .split("\n")
  .slice(1)
  .concat("- name: DB_PASSWORD\n  value: §", "password: |\n  §\nnext: 1", "password\t=\t§", 'const apiKey =\n  "§";');

export const PASSWORDS = [
  "hunter2",
  "swordfish",
  "S3cr3t!pa$$",
  "p@ss-W0rd#1",
  "пароль123",
  `${noise(18)}/+${noise(20)}`,
];

/** Places where § is a secret only if it looks like one. */
export const WEAK_PLACES = [
  "token: §",
  '{"token":"§"}',
  '{"auths":{"example.com":{"auth":"§"}}}',
  "STRIPE_KEY=§",
  "API_KEY_OPENAI=§",
  "password_admin: §",
  "API key: §",
  'mapsKey = "§"',
  "https://example.com/v1?key=§",
  "https://example.com/blob?sv=1&sig=§",
  "https://§@example.com/a/b.git",
  "send Bearer § along",
  "my password is §",
  "Authorization: §",
  "password:\n  §",
  "db:\n  password:\n    '§'",
  "api_keys:\n- abcdefg1\n- §",
];

export const HARMLESS = `
{"usage":{"input_tokens":12345,"output_tokens":678,"max_tokens":64000},"token_count":123456}
{"session_id":"ab5e8b719f6249119c0672f1976ae539","uuid":"8a0210eb-7aa7-4de4-9f1c-84e0b48b2afc"}
{"type":"thinking","signature":"${noise(200)}"}
{"properties":{"password":{"type":"string"}},"required":["password","username"]}
{"password":"","token":null,"secret":false,"credentials":"same-origin","apiKeySource":"ANTHROPIC_API_KEY"}
{"password":"Enter your password","next_page_token":"${noise(30)}","cache_key":"${hex(40)}","key":"${hex(40)}"}
commit ${hex(40)} and sha256:${hex(64)}
task-runner risk-assessment-for-the-quarterly-report-2024 disk-${hex(32)} sk-learn-compatible-estimators
npm_config_registry npm_package_devDependencies_typescript hf_hub_download_with_retry re_compile_pattern_cache
password: string
interface Login { password: string; token?: string; apiKey: ApiKey }
def login(user: str, password: str, token: Optional[str] = None):
password: SecretStr
self.password = password
const token = await getToken(user);
const password = req.body.password;
const apiKey = process.env.API_KEY
api_key = os.environ["API_KEY"]
connect(user=user, password=password)
{ password: hashed, secret: config.secret }
if (password === other || token == null) return;
input("Password: ")
log("token: " + token + " sent")
Authorization: Bearer $TOKEN
Authorization: Bearer <token>
API_KEY=$API_KEY
API_KEY=
PASSWORD=********
TOKEN=$(cat token.txt)
PWD=/home/dev/Project
PASSWORD_FILE=/run/secrets/db MAX_TOKENS=4096 TOKEN_URL=https://example.com/oauth2/token
SSH_AUTH_SOCK=/tmp/ssh-abc123/agent.42 GIT_AUTHOR_NAME=someone
Invalid password: must be at least 8 characters
password: The password of the user
the password is incorrect, and the token is expired
docker login --password-stdin; mysql -p shop; mkdir -p a/b; docker run -u 1000:1000 -p 80:80 app
use the --password flag, or --token TOKEN
--- PASS: TestLogin2 (0.00s)
http://localhost:3000/@vite/client https://example.com/@scope/name ssh://git@example.com:22/a.git git@example.com:a/b.git
postgres://app:$PGPASSWORD@db/app http://[::1]:80/a@b
def connect(host, password=None): secret = pair[:32]
function take(accessToken: string): void; const TOKEN_CHARACTERS = /^[a-z0-9]+$/
self._passphrase = entered
{password:e,withCredentials:r.withCredentials}
password: &str
fn read(password: &mut String) {
pass: 12, pass = next; const password = entered.password || "";
/etc/passwd:root:x:0:0
{"password_changed_at":"2026-01-01T00:00:00Z"} Basic authentication
id-token: write
key={item.id} primary_key=True`
  .split("\n")
  .slice(1)
  .concat("if not password:\n    raise_error2", "password:\n  min_length: 12", "password:\n  required")
  .concat(`password: \${{ secrets.DB_PASSWORD }}`, `if (s.startsWith("${marker("BEGIN")}")) end("${marker("END")}")`);
