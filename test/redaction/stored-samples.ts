/** Examples are set apart by a blank line. */
const examples = (text: string) => text.trim().split("\n\n");

/** Each § is a secret by its place alone, and everything else must stay. */
export const STORED = examples(String.raw`
printf '§' | wrangler secret put MAIL_API_KEY

cd app && echo -n "§" | npx wrangler pages secret put MAILER --env production && echo done

printf '%s\n' '§' | gcloud secrets versions add mailer --data-file=-

echo § | docker login example.com -u me --password-stdin

echo "§" | base64 | tr -d '\n' | docker secret create db -

echo '§' \
  | helm registry login example.com \
    --username me --password-stdin

echo "§" | vercel env add SESSION_SECRET production

echo '§' | gh auth login --with-token

echo '§' | sudo -S apt update

ssh host "echo '§' | podman secret create db -" && echo "ok"

run({cmd: "echo \"§\" | gh secret set MAILER"})

gh secret set MAILER <<< "§"

docker login -u me --password-stdin <<<'§'

gcloud secrets create db --data-file=<(printf '§')

gh secret set MAILER <<'EOF'
§
EOF
echo done

cat <<EOF | fly secrets import
MAILER=§
OTHER="§"
EOF

gh secret set DEPLOY_TOKEN --body "§"; gh secret set OTHER -R acme/shop -b §

gh secret set --env production --body=§ MAILER

gh secret set MAILER -b"§"; gh secret set OTHER --body "$(echo '§' | base64)"

"§" | wrangler secret put MAILER

dotnet user-secrets --project src/Shop set Mail:Login §

az keyvault secret set --vault-name shop --name mailer --value '§' --tags team=web

aws secretsmanager put-secret-value --secret-id shop/mailer --secret-string '§'

aws ssm put-parameter --name /shop/mailer \
  --value "§" --type SecureString

aws ssm put-parameter --name /shop/db/password --value § --type String

kubectl -n shop create secret generic db --from-literal=main=§ --from-literal 'spare=§' --from-file=ca=ca.pem

vault kv put -mount=secret shop main=§ spare="§" cert=@cert.pem

fly secrets set --stage MAILER=§ OTHER='§' -a shop

heroku config:set NODE_ENV=production REGION=us-east-1 DB_PASSWORD=§ -a shop

dotnet user-secrets set "Mail:Login" "§" --project src/Shop

doppler secrets set MAILER §

netlify env:set DB_PASSWORD §

pulumi config set --secret dbLogin §

security add-generic-password -a me -s shop -w §

{"Parameters":[{"Name":"/shop/db/password","Type":"String","Value":"§"},{"Name":"/shop/region","Value":"eu-west-1"}]}

[{"value":"eu-west-1","name":"REGION"},{"value":"§","slotSetting":false,"name":"DB_PASSWORD"},{"value":"blue","name":"SLOT"}]

{"Parameter":{"Name":"/shop/mailer","Type":"SecureString","Value":"§","Version":3}}

{"id":"https://shop.vault.azure.net/secrets/mailer/1","name":"mailer","tags":{"a":"b"},"value":"§"}

{"db":{"sensitive":true,"type":"string","value":"§"},"region":{"sensitive":false,"value":"eu-west-1"}}

[{'Value': '§', 'Name': 'DB_PASSWORD'}, {'Value': 'blue', 'Name': 'SLOT'}]

[
  {
    "name": "REGION",
    "value": "eu-west-1"
  },
  {
    "value": "§",
    "tags": {
      "value": "blue"
    },
    "name": "DB_PASSWORD"
  }
]

- value: eu-west-1
  name: REGION
- value: §
  name: DB_PASSWORD
- value: blue
  name: SLOT

Parameters:
- ARN: arn:aws:ssm:eu-west-1:1:parameter/shop/mailer
  Name: /shop/mailer
  Type: SecureString
  Value: §
- Name: /shop/region
  Value: eu-west-1

Name         SlotSetting    Value
-----------  -------------  ---------
REGION       False          eu-west-1
DB_PASSWORD  False          §
API_KEY                     §

+--------------+-------------+
|    Value     |    Name     |
+--------------+-------------+
|  eu-west-1   |  REGION     |
|  §  |  /db/password  |

┌─────────────┬───────┬──────┐
│ NAME        │ VALUE │ NOTE │
├─────────────┼───────┼──────┤
│ API_KEY     │ § │      │
│ REGION      │ eu-west-1 │      │

||  Name    |  /shop/db/password  ||
||  Type    |  String             ||
||  Value   |  §  ||

==== Data ====
Key       Value
---       -----
mailer    §

{"secrets":{"db":"§","mail":{"main":"§"}},"region":"eu-west-1"}

{"secrets":[{"name":"mailer","value":"§"}]}

const secrets: Record<string, string> = { db: "§", mail: process.env.MAIL, 'spare': '§' }; const a = { b: "c" };

secrets = {
  db   = "§"
  mail = var.mail
}
region = "eu-west-1"

app:
  secrets:
    db: § # the main one
    mail:
      main: "§"
  region: eu-west-1

kind: Secret
stringData:
  mailer: §

[secrets]
db = "§"
[server]
region = "eu-west-1"
`).concat("PARAMETERS\ttext\t/shop/mailer\tSecureString\t§\t1");

/** The same, where the value must not be a plain word. */
export const STORED_IF_ODD = [
  "echo § | vercel env add MAILER production",
  "heroku config:set MAILER=§ NODE_ENV=production",
  "/shop/region\teu-west-1\n/shop/db/password\t§",
  "|  /shop/db/password |  §  |",
];

export const NOT_STORED = examples(`
echo "$TOKEN" | docker login -u me --password-stdin; echo \${{ secrets.TOKEN }} | gh auth login --with-token

printf '%s' "$(cat key.txt)" | wrangler secret put MAILER; cat key.txt | gh secret set MAILER

echo "Setting it" && gh secret set MAILER < mailer.txt; echo failed || gh secret set MAILER

echo starting
cat key.txt | gh secret set MAILER --repo acme/shop

echo "some text" | grep login; echo y | vercel env add MAILER; echo production | vercel env add NODE_ENV preview

Run gh secret set MAILER and then push. The secret set in 2024 was rotated, so use wrangler secret put MAILER again.

docker secret create db ./db.txt; gcloud secrets create db --labels=team=web --replication-policy automatic

vercel env add MAILER production; gh variable set REGION --body eu-west-1; gcloud config set project shop-123456

aws ssm put-parameter --name /shop/region --value eu-west-1 --type String

vault write auth/approle/role/shop policies=default ttl=1h

secrets:
  db:
    file: ./db.txt
  mail:
    external: true
    name: shop_mail
  spare:
    environment: SPARE

secrets:
  deploy:
    description: Used to deploy
    required: true
  npm: \${{ secrets.NPM }}

secrets:
  - db_main
  - source: mail
    target: mailer

{"secrets":[{"name":"DB_PASSWORD","valueFrom":"arn:aws:ssm:eu-west-1:1:parameter/db"}]}

{"secrets":{"title":"Secrets","add":"Add a secret","type":"object"}}

const secrets = { db: config.db, mail: await load("mail"), spare }; secrets.set(name, value);

Where to keep secrets (the short version: place = "store")

from app.secrets import load
print(1)
load()

for name in secrets:
    label = name
    total = count

fields = [{ name: "password", label: "Password", value: password }, { name: "city", value: "Paris" }]

- name: DB_PASSWORD
  valueFrom: elsewhere
- name: REGION
  value: eu-west-1

| Name | Value | Description |
| API_KEY | The key of your account | Needed |
| max_tokens | 4096 | A limit |

name       value        environments
API_KEY    Encrypted    Production

NAME         TYPE      DATA
db-secret    Opaque    1
`).concat("API_KEY\t2026-01-01T00:00:00Z");
