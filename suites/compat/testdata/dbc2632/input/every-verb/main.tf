resource "sample_thing" "demo" {}
