package guardrail

// Set is the value of the label banyan.dev/generated on what ForTenant gives.
const Set = string(tenantTask)
