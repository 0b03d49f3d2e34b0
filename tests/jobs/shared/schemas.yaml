person:
  - { name: id, type: INT, nullable: false }
  - { name: name, type: STRING, default: unknown }
