appId: chat.pleat.desktop
productName: Pleat
artifactName: Pleat-${version}-${os}-${arch}.${ext}
directories:
  output: release
  buildResources: app/electron/resources
# The package's own entry points are the library's.
extraMetadata:
  main: out/main.js
# Everything is bundled, and nothing is native.
files:
  - out/**
  - dist/page/**
  - LICENSE
  - '!node_modules/**'
npmRebuild: false
publish: null
electronFuses:
  runAsNode: false
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  grantFileProtocolExtraPrivileges: false
  onlyLoadAppFromAsar: true
  enableEmbeddedAsarIntegrityValidation: true
  # Changing a fuse voids the signature, and Apple Silicon runs nothing unsigned.
  resetAdHocDarwinSignature: true
mac:
  target: dmg
  category: public.app-category.productivity
  extendInfo:
    NSLocalNetworkUsageDescription: Pleat connects to the model servers that you set up on your network.
win:
  target: nsis
linux:
  # An AppImage cannot set up Chromium's sandbox on Ubuntu 24.04.
  target: deb
  # `pleat` is the command line.
  executableName: pleat-desktop
  category: Utility
  maintainer: The Pleat authors
