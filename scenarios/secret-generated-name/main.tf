terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}
variable "generated" { type = bool }
resource "kubernetes_secret" "made" {
  metadata {
    namespace     = "default"
    name          = var.generated ? null : "note-fixed"
    generate_name = var.generated ? "note-" : null
  }
  data = { word = tostring(6 * 7) }
}
data "kubernetes_secret" "read" {
  metadata {
    namespace = "default"
    name      = kubernetes_secret.made.metadata[0].name
  }
}
resource "kubernetes_config_map" "copy" {
  metadata {
    namespace = "default"
    name      = "copy"
  }
  data = { word = try(data.kubernetes_secret.read.data["word"], "nothing") }
}
