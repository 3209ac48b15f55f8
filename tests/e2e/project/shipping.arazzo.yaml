arazzo: 1.0.1
info: {title: Shipping, version: "1"}
sourceDescriptions:
  - {name: shop, url: "https://shop.example.test/api.json", type: openapi}
workflows:
  - workflowId: ship
    inputs:
      type: object
      required: [voucher]
      properties:
        voucher: {type: string, format: password}
    steps:
      - stepId: open
        workflowId: openInvoice
        outputs: {id: $outputs.id}
      - stepId: pay
        operationId: $sourceDescriptions.shop.pay
        parameters: [{reference: $components.parameters.invoice}]
        requestBody:
          payload: '{"voucher": "{$inputs.voucher}"}'
      - stepId: ship
        operationPath: "{$sourceDescriptions.shop.url}#/paths/~1invoices~1{invoiceId}~1ship/post"
        parameters: [{reference: $components.parameters.invoice}]
        requestBody:
          payload: {carrier: unknown}
          replacements: [{target: /carrier, value: post}]
        successCriteria: [{type: regex, context: $statusCode, condition: "^2"}]
      - stepId: check
        operationId: getInvoice
        parameters: [{reference: $components.parameters.invoice}]
        successCriteria:
          - {type: jsonpath, context: $response.body, condition: "$.lines[?@.quantity == 2]"}
          - condition: $response.body#/id == $steps.open.outputs.id && $response.body.status == 'Shipped'
  - workflowId: openInvoice
    inputs:
      properties:
        note: {type: string, default: order-, x-restest-unique: true}
    steps:
      - stepId: create
        operationId: addInvoice
        requestBody: {payload: {note: $inputs.note}}
        successCriteria: [{condition: $statusCode == 201}]
        outputs: {id: "$response.body#/id"}
      - stepId: line
        operationId: addLine
        parameters: [{name: invoiceId, in: path, value: $steps.create.outputs.id}]
        requestBody: {payload: {quantity: 2, unit_price_cents: 50}}
    outputs: {id: $steps.create.outputs.id}
components:
  parameters:
    invoice: {name: invoiceId, in: path, value: $steps.open.outputs.id}
