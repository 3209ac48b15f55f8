# The built-in plan. Save and edit this, then pass it with --campaign.
version: 2

# Shares sum to 100. Sources are asked in order, and the first with a value gives it.
strategies:
  # Requests meant to work.
  - name: nominal
    share: 20
    kind: nominal
    sources:
      - source: enum
      - weighted: {example: 15, random: 20, observed: 20, dictionaries: 40, default: 5}
  # Several requests about one new resource, such as reading it after deleting it.
  - name: sequences
    share: 5
    kind: sequences
    sources:
      - source: enum
      - weighted: {example: 15, random: 20, observed: 20, dictionaries: 40, default: 5}
  # An accepted request with one thing changed.
  - name: mutation
    share: 25
    kind: mutation
    sources:
      - source: enum
      - weighted: {example: 15, random: 20, observed: 20, dictionaries: 40, default: 5}
  # Fuzz values.
  - name: fuzzing
    share: 50
    kind: fuzzing
    sources:
      - source: random

# Which operations get requests:
# operations:
#   methods: [GET, POST]
#   only: [addBook, "GET /books*"]
#   except: ["tag:admin"]

# Which reply feeds which request:
# links:
#   - {from: addAuthor, take: id, to: addBook, fill: body.writer}

# perOperation:
#   addAuthor: {createOnce: true, delayAfterCreating: 2s, checks: {replyOffSchema: false}}
