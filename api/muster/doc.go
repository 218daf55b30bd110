// Package muster holds the kinds of muster.dev/v1alpha1, and the words and marks that all of muster's APIs share.
//
// +groupName=muster.dev
// +versionName=v1alpha1
package muster

import "k8s.io/apimachinery/pkg/runtime/schema"

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "muster.dev", Version: "v1alpha1"}
