terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}
variable "with_revision" { type = bool }
resource "kubernetes_secret_v1" "login" {
  metadata {
    namespace = "default"
    name      = "login"
  }
  data_wo          = { word = tostring(6 * 7) }
  data_wo_revision = var.with_revision ? 1 : null
}
